//! Plans of versions that give no `action_reason`.

use std::collections::BTreeSet;

use serde_json::json;

use super::documents::{
    addresses, blocks, commands, create, destroy_plan, edits, kinds, leaves, review_json, review_plan, stays,
};
use crate::danger::DangerKind;
use crate::edit::Edit;
use crate::finding::FindingKind;
use crate::{FailOn, Status, Verdict};

const OLD_VERSIONS: [&str; 2] = ["0.12.31", "1.0.11"];

#[test]
fn an_old_plan_that_deletes_nothing_is_clean() {
    let changes = [
        stays("aws_s3_bucket.logs[0]", json!({"bucket": "logs-a"})),
        stays("aws_s3_bucket.logs[1]", json!({"bucket": "logs-b"})),
        stays("aws_sqs_queue.work[\"mail\"]", json!({"name": "mail"})),
        stays("module.data.aws_db_instance.this", json!({"identifier": "orders"})),
        create("module.copy.aws_db_instance.this", json!({"identifier": "orders"})),
    ];
    for version in OLD_VERSIONS {
        let review = review_plan(version, &changes);
        assert!(
            review.findings.is_empty() && review.dangers.is_empty(),
            "{version}: {review:?}"
        );
        assert_eq!(
            (review.status(), review.verdict(FailOn::Any)),
            (Status::Clean, Verdict::Pass)
        );
    }
}

#[test]
fn an_old_plan_gives_no_reasons_and_is_no_destroy_for_that() {
    let changes = [
        stays("module.jobs.aws_sqs_queue.work[0]", json!({"name": "first"})),
        leaves("module.jobs.aws_sqs_queue.work[1]", json!({"name": "second"})),
        leaves("aws_iam_role.old", json!({"name": "ci"})),
        create("aws_iam_role.new", json!({"name": "ci"})),
        leaves("aws_sns_topic.alerts", json!({"name": "alerts"})),
    ];
    for version in OLD_VERSIONS {
        let review = review_plan(version, &changes);
        assert_eq!(
            (review.status(), review.verdict(FailOn::Any)),
            (Status::Found, Verdict::Stop),
            "{version}"
        );
        assert_eq!(
            kinds(&review),
            BTreeSet::from([FindingKind::Moved, FindingKind::Dropped])
        );
        assert_eq!(
            addresses(&review, FindingKind::Dropped),
            BTreeSet::from(["aws_sns_topic.alerts", "module.jobs.aws_sqs_queue.work[1]"])
        );
        assert_eq!(edits(&review), [Edit::moving("aws_iam_role.old", "aws_iam_role.new")]);
        assert!(blocks(&review).is_empty());
    }
}

#[test]
fn an_old_destroy_is_still_a_destroy() {
    let bucket = "module.data.aws_s3_bucket.this[0]";
    let changes = [leaves(bucket, json!({"bucket": "logs"}))];
    for version in OLD_VERSIONS {
        let review = review_json(version, &destroy_plan(version, &changes), "");
        assert_eq!(
            (review.status(), review.verdict(FailOn::Any)),
            (Status::Found, Verdict::Stop),
            "{version}"
        );
        assert_eq!(kinds(&review), BTreeSet::from([FindingKind::Destroyed]));
        assert!(commands(&review).is_empty());
        let dangers: Vec<_> = review
            .dangers
            .iter()
            .map(|danger| (danger.kind(), danger.address.as_str()))
            .collect();
        assert_eq!(dangers, [(DangerKind::Irreplaceable, bucket)]);
    }
}
