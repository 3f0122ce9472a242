//! Launch templates.

use aws_sdk_ec2::types;
use unmoor_core::base::error::Result;
use unmoor_core::kinds::marks::KEEP_TAG;
use unmoor_core::kinds::outside_vpc::launch_templates::{DELETE, LIST, LaunchTemplate};

use super::Wanted;
use crate::gateways::aws::ec2::{self, describe};
use crate::gateways::aws::{Aws, Change, Filter, created, owned};

const PAGE_SIZE: i32 = 200;

pub async fn list(aws: &Aws, _: Wanted<'_>) -> Result<Vec<LaunchTemplate>> {
    let convert = |template: &types::LaunchTemplate| LaunchTemplate {
        id: owned(template.launch_template_id()),
        name: owned(template.launch_template_name()),
        created: created(template.create_time()),
        tags: ec2::tags(template.tags()),
    };
    let request = || aws.ec2().describe_launch_templates().max_results(PAGE_SIZE);
    describe!(aws, LIST, Filter::everything(), request(), launch_templates, convert)
}

pub async fn delete(change: &Change<'_>, id: &str, _: &[String]) -> Result<()> {
    change
        .send(DELETE, || {
            change.aws.ec2().delete_launch_template().launch_template_id(id).send()
        })
        .await
}

pub async fn tag(change: &Change<'_>, id: &str) -> Result<()> {
    change.tag_in_ec2(id, &[KEEP_TAG]).await
}
