//! CloudWatch log groups.

use aws_sdk_cloudwatchlogs::{Client, types};
use futures::future::try_join_all;
use unmoor_core::base::error::{Result, found};
use unmoor_core::base::fact::Fact;
use unmoor_core::base::ids::partition_of;
use unmoor_core::base::tags::Tags;
use unmoor_core::kinds::marks::KEEP_TAG;
use unmoor_core::kinds::outside_vpc::log_groups::{
    ALSO, DELETE, LIST, LIST_TAGS, LOG_GROUP_PREFIXES, LogGroup, TAG, cluster_of_log_group,
};

use super::Wanted;
use crate::gateways::aws::{Aws, Change, owned};

pub async fn list(aws: &Aws, wanted: Wanted<'_>) -> Result<Vec<LogGroup>> {
    let with_tags = async |group: LogGroup| {
        let Some((cluster, _)) = cluster_of_log_group(&group.name) else {
            return Ok(None);
        };
        match wanted {
            Wanted::Of { names, .. } if !names.contains(cluster) => Ok(None),
            Wanted::Of { also, .. } if also.contains(&ALSO) => {
                let tags = tags_of(aws, &group.arn).await?;
                Result::Ok(tags.map(|tags| LogGroup {
                    tags: tags.into(),
                    ..group
                }))
            }
            _ => Ok(Some(group)),
        }
    };
    let listings = try_join_all(LOG_GROUP_PREFIXES.map(|prefix| with_prefix(aws, prefix))).await?;
    Ok(try_join_all(listings.into_iter().flatten().map(with_tags))
        .await?
        .into_iter()
        .flatten()
        .collect())
}

pub async fn with_prefix(aws: &Aws, prefix: &str) -> Result<Vec<LogGroup>> {
    let convert = |group: &types::LogGroup| LogGroup {
        name: owned(group.log_group_name()),
        arn: group.arn().unwrap_or_default().trim_end_matches(":*").into(),
        stored_bytes: group.stored_bytes().unwrap_or_default().unsigned_abs(),
        has_retention: group.retention_in_days().is_some(),
        deletion_protection: group.deletion_protection_enabled() == Some(true),
        created: group.creation_time().map(i64::unsigned_abs),
        tags: Fact::default(),
    };
    let request = Client::new(&aws.config)
        .describe_log_groups()
        .log_group_name_prefix(prefix);
    let send = |token| request.clone().set_next_token(token).send();
    aws.pages(LIST, send, |page| {
        (page.log_groups().iter().map(convert).collect(), page.next_token)
    })
    .await
}

/// `None` if the group does not exist.
async fn tags_of(aws: &Aws, arn: &str) -> Result<Option<Tags>> {
    let request = Client::new(&aws.config).list_tags_for_resource().resource_arn(arn);
    let answer = found(aws.call(LIST_TAGS, || request.clone().send()).await)?;
    Ok(answer.map(|answer| answer.tags.into_iter().flatten().collect()))
}

pub async fn delete(change: &Change<'_>, name: &str, _: &[String]) -> Result<()> {
    let request = Client::new(&change.aws.config).delete_log_group().log_group_name(name);
    change.send(DELETE, || request.clone().send()).await
}

pub async fn tag(change: &Change<'_>, name: &str) -> Result<()> {
    let region = &change.aws.shell.region;
    let account = &change.aws.identity().await?.account;
    let arn = format!("arn:{}:logs:{region}:{account}:log-group:{name}", partition_of(region));
    let (key, value) = KEEP_TAG;
    let request = Client::new(&change.aws.config)
        .tag_resource()
        .resource_arn(arn)
        .tags(key, value);
    change.send(TAG, || request.clone().send()).await
}
