//! Creates that failed because the object was there already.

use serde_json::json;

use super::documents::{
    CURRENT, addresses, blocks, change, commands, create, delete, error, plan, review_json, review_with, settings,
};
use crate::danger::{Danger, DangerKind};
use crate::finding::{Cause, FindingKind};
use crate::input::state::{RawState, StateBesideLog};
use crate::{FailOn, Review, Settings, Verdict, hcl};

fn review_log(log: &str) -> Review {
    review_json(CURRENT, &json!({}), log)
}

#[test]
fn googles_ids_are_found_in_brackets_and_in_details() {
    let secret = "projects/1234567/secrets/api-key";
    let account = "projects/shop/serviceAccounts/ci@shop.iam.gserviceaccount.com";
    let details = json!([{"@type": "type.googleapis.com/google.rpc.ResourceInfo", "resourceName": account}]);
    let in_brackets = format!("Error creating Secret: googleapi: Error 409: Secret [{secret}] already exists.");
    let in_details = format!(
        "Error creating service account: googleapi: Error 409: Service account ci already exists \
         within project projects/shop.\nDetails:\n{details:#}\n, alreadyExists"
    );
    let log = [
        error("google_secret_manager_secret.key", &in_brackets),
        error("google_service_account.ci", &in_details),
    ];

    let review = review_log(&log.concat());

    let imports = [
        hcl::import("google_secret_manager_secret.key", secret),
        hcl::import("google_service_account.ci", account),
    ];
    assert_eq!(blocks(&review), imports);
    assert_eq!(review.verdict(FailOn::Any), Verdict::Stop);
}

#[test]
fn a_google_bucket_of_ones_own_is_imported_and_a_strangers_is_not() {
    let (mine, theirs) = ("google_storage_bucket.mine", "google_storage_bucket.theirs");
    let taken = "googleapi: Error 409: The requested bucket name is not available. \
                 The bucket namespace is shared, conflict";
    let changes = [
        create(mine, json!({"name": "shop-assets"})),
        create(theirs, json!({"name": "assets"})),
    ];
    for owned in [
        "You already own this bucket. Please select another name., conflict",
        "Your previous request to create the named bucket succeeded and you already own it., conflict",
    ] {
        let log = [
            error(mine, &format!("googleapi: Error 409: {owned}")),
            error(theirs, taken),
        ]
        .concat();

        let without_plan = review_log(&log);
        assert!(addresses(&without_plan, FindingKind::Exists).contains(mine), "{owned}");
        assert!(blocks(&without_plan).is_empty(), "the error does not name the bucket");

        let with_plan = review_json(CURRENT, &plan(CURRENT, &changes), &log);
        assert_eq!(blocks(&with_plan), [hcl::import(mine, "shop-assets")], "{owned}");
        assert_eq!(
            [without_plan.verdict(FailOn::Any), with_plan.verdict(FailOn::Any)],
            [Verdict::Stop; 2]
        );
    }
}

#[test]
fn a_replacement_that_collides_with_itself_gets_no_import() {
    let role = "aws_iam_role.worker";
    let collision = error(
        role,
        "creating IAM Role (worker): EntityAlreadyExists: Role already exists.",
    );
    let whole_log = format!(
        "+/- create replacement and then destroy\n\n  # {role} must be replaced\n\
         +/- resource \"aws_iam_role\" \"worker\" {{\n    }}\n\n{role}: Creating...\n{collision}"
    );
    let before = json!({"id": "worker", "name": "worker", "path": "/"});
    let after = json!({"name": "worker", "path": "/a/"});
    let mut replaced = change(
        role,
        &["create", "delete"],
        Some("replace_because_cannot_update"),
        before,
        after,
    );
    replaced["change"]["replace_paths"] = json!([["path"]]);
    let document = plan(CURRENT, &[replaced]);

    for (given, review) in [
        ("the log", review_log(&whole_log)),
        ("the plan and the log", review_json(CURRENT, &document, &whole_log)),
        ("the plan and the error", review_json(CURRENT, &document, &collision)),
    ] {
        let exists = review
            .findings
            .iter()
            .filter(|finding| finding.kind == FindingKind::Exists);
        let causes: Vec<Cause> = exists.map(|finding| finding.cause.clone()).collect();
        assert_eq!(causes, [Cause::CollidesWithItself], "{given}");
        assert!(blocks(&review).is_empty() && commands(&review).is_empty(), "{given}");
    }
}

#[test]
fn an_object_of_this_state_gets_a_move_and_never_an_import() {
    let (old, new) = ("aws_cloudwatch_log_group.old", "aws_cloudwatch_log_group.new");
    let log = error(
        new,
        "creating CloudWatch Logs Log Group (/audit): ResourceAlreadyExistsException",
    );
    let group = |tag: &str| json!({"id": "/audit", "name": "/audit", "tags": {"Name": tag}});
    let created = create(new, json!({"name": "/audit", "tags": {"Name": "new"}}));
    let declared = change(old, &["no-op"], None, group("old"), group("old"));
    for (stored, expected) in [
        (delete(old, group("old")), vec![hcl::moved(old, new)]),
        (declared, vec![]),
        (
            delete(old, json!({"id": "/other", "name": "/other"})),
            vec![hcl::import(new, "/audit")],
        ),
    ] {
        let review = review_json(CURRENT, &plan(CURRENT, &[stored, created.clone()]), &log);
        assert_eq!(blocks(&review), expected);
    }

    let state = |id: &str| {
        let resource = json!({"mode": "managed", "type": "aws_cloudwatch_log_group", "name": "old",
                              "instances": [{"attributes": {"id": id}}]});
        let raw: RawState = serde_json::from_value(json!({"resources": [resource]})).unwrap();
        StateBesideLog::Read(raw.holders())
    };
    for (state_beside_log, imports) in [
        (state("/audit"), 0),
        (state("/other"), 1),
        (StateBesideLog::HiddenByTarget, 0),
    ] {
        let given = Settings {
            state_beside_log,
            ..settings(CURRENT)
        };
        assert_eq!(blocks(&review_with(&given, &json!({}), &log)).len(), imports);
    }
}

#[test]
fn an_import_and_a_destroy_of_one_id_is_a_danger() {
    let group = |region: &str| json!({"id": "/audit", "arn": format!("arn:aws:logs:{region}:1:log-group:/audit")});
    for (region, expected) in [
        ("eu-west-1", vec![DangerKind::ImportedAndDestroyed]),
        ("us-east-1", vec![]),
    ] {
        let mut imported = change(
            "aws_cloudwatch_log_group.new",
            &["no-op"],
            None,
            group(region),
            group(region),
        );
        imported["change"]["importing"] = json!({"id": "/audit"});
        let changes = [delete("aws_cloudwatch_log_group.old", group("eu-west-1")), imported];
        let dangers = review_json(CURRENT, &plan(CURRENT, &changes), "").dangers;
        assert_eq!(Vec::from_iter(dangers.iter().map(Danger::kind)), expected);
    }
}
