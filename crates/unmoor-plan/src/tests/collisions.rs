//! Creates that failed because the object was there already.

use serde_json::json;

use super::documents::{CURRENT, addresses, blocks, change, commands, create, error, plan, review_json};
use crate::finding::{Cause, FindingKind};
use crate::{FailOn, Review, Verdict, hcl};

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
