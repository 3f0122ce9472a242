//! IAM instance profiles. Their listings leave the tags out.

use aws_sdk_iam::{Client, types};
use futures::future::try_join_all;
use unmoor_core::base::error::{Error, Result, found};
use unmoor_core::base::fact::Fact;
use unmoor_core::base::tags::Tags;
use unmoor_core::kinds::marks::KEEP_TAG;
use unmoor_core::kinds::outside_vpc::instance_profiles::{
    DELETE, InstanceProfile, LIST, LIST_FOR_ROLE, LIST_TAGS, REMOVE_ROLE, TAG, cluster_in_name,
};

use super::Wanted;
use crate::gateways::aws::{Aws, Change, created};

const PAGE_SIZE: i32 = 1000;

pub async fn list(aws: &Aws, wanted: Wanted<'_>) -> Result<Vec<InstanceProfile>> {
    let with_tags = async |profile: InstanceProfile| {
        let Some(cluster) = cluster_in_name(&profile) else {
            return Ok(None);
        };
        match wanted {
            Wanted::Of { names, .. } if !names.contains(cluster) => return Ok(None),
            Wanted::AllBut(living) if living.contains(cluster) => return Ok(None),
            // Its path is enough to name it.
            Wanted::AllBut(_) if profile.path.starts_with("/karpenter/") => return Ok(Some(profile)),
            _ => {}
        }
        let tags = tags_of(aws, &profile.name).await?;
        Result::Ok(tags.map(|tags| InstanceProfile {
            tags: tags.into(),
            ..profile
        }))
    };
    let profiles = try_join_all(all(aws).await?.into_iter().map(with_tags)).await?;
    Ok(profiles.into_iter().flatten().collect())
}

async fn all(aws: &Aws) -> Result<Vec<InstanceProfile>> {
    let request = Client::new(&aws.config).list_instance_profiles().max_items(PAGE_SIZE);
    let send = |marker| request.clone().set_marker(marker).send();
    aws.pages(LIST, send, |page| {
        (page.instance_profiles().iter().map(profile).collect(), page.marker)
    })
    .await
}

/// `None` if the role does not exist.
pub async fn of_role(aws: &Aws, role: &str) -> Result<Option<Vec<InstanceProfile>>> {
    let request = Client::new(&aws.config)
        .list_instance_profiles_for_role()
        .role_name(role);
    let send = |marker| request.clone().set_marker(marker).send();
    let profiles = aws.pages(LIST_FOR_ROLE, send, |page| {
        (page.instance_profiles().iter().map(profile).collect(), page.marker)
    });
    found(profiles.await)
}

/// `None` if the profile does not exist.
pub async fn tags_of(aws: &Aws, name: &str) -> Result<Option<Tags>> {
    let request = Client::new(&aws.config)
        .list_instance_profile_tags()
        .instance_profile_name(name);
    let send = |marker| request.clone().set_marker(marker).send();
    let tags = aws.pages(LIST_TAGS, send, |page| (page.tags, page.marker));
    Ok(found(tags.await)?.map(|tags| tags.into_iter().map(|tag| (tag.key, tag.value)).collect()))
}

fn profile(profile: &types::InstanceProfile) -> InstanceProfile {
    InstanceProfile {
        name: profile.instance_profile_name.clone(),
        arn: profile.arn.clone(),
        path: profile.path.clone(),
        roles: profile.roles().iter().map(|role| role.role_name.clone()).collect(),
        created: created(Some(&profile.create_date)),
        tags: Fact::default(),
    }
}

pub async fn delete(change: &Change<'_>, name: &str, roles: &[String]) -> Result<()> {
    let iam = Client::new(&change.aws.config);
    for role in roles {
        change
            .send(REMOVE_ROLE, || {
                iam.remove_role_from_instance_profile()
                    .instance_profile_name(name)
                    .role_name(role)
                    .send()
            })
            .await?;
    }
    change
        .send(DELETE, || {
            iam.delete_instance_profile().instance_profile_name(name).send()
        })
        .await
}

pub async fn tag(change: &Change<'_>, name: &str) -> Result<()> {
    let (key, value) = KEEP_TAG;
    let tag = types::Tag::builder()
        .key(key)
        .value(value)
        .build()
        .map_err(|error| Error::failed(error.to_string()))?;
    let request = Client::new(&change.aws.config)
        .tag_instance_profile()
        .instance_profile_name(name)
        .tags(tag);
    change.send(TAG, || request.clone().send()).await
}
