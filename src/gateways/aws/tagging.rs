//! The tagging API, for what is only ever named. One listing spares a client and a tag call for each service.

use aws_sdk_resourcegroupstagging::{Client, types};
use unmoor_core::base::action::Action;
use unmoor_core::base::error::Result;
use unmoor_core::kinds::outside_vpc::TaggedArn;

use super::{Aws, owned};

const PAGE_SIZE: i32 = 100;

impl Aws {
    /// The resources that have a tag of this key, with any value.
    pub async fn tagged_arns(&self, key: &str, resource_type: Option<&str>) -> Result<Vec<TaggedArn>> {
        let request = Client::new(&self.config).get_resources().resources_per_page(PAGE_SIZE);
        let request = request.tag_filters(types::TagFilter::builder().key(key).build());
        let request = request.set_resource_type_filters(resource_type.map(|kind| vec![kind.into()]));
        let convert = |resource: &types::ResourceTagMapping| TaggedArn {
            arn: owned(resource.resource_arn()),
            tags: resource.tags().iter().map(|tag| (tag.key(), tag.value())).collect(),
        };
        let send = |token| request.clone().set_pagination_token(token).send();
        self.pages(Action::GetResources, send, |page| {
            (
                page.resource_tag_mapping_list().iter().map(convert).collect(),
                page.pagination_token,
            )
        })
        .await
    }
}
