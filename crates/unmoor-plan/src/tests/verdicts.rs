//! The status of a review, and whether a pipeline stops for it.

use serde_json::json;

use super::documents::{CURRENT, leaves, plan, review_json, stays};
use crate::Verdict::{Pass, Stop};
use crate::{FailOn, Status};

#[test]
fn only_a_whole_plan_without_danger_can_pass() {
    let unchanged = plan(CURRENT, &[stays("aws_iam_role.ci", json!({}))]);
    let drops_role = plan(CURRENT, &[leaves("aws_iam_role.ci", json!({}))]);
    let drops_key = plan(CURRENT, &[leaves("aws_kms_key.data", json!({}))]);
    let mut targeted = unchanged.clone();
    targeted["complete"] = json!(false);
    let mut errored = drops_role.clone();
    errored["errored"] = json!(true);

    for (document, status, on_any, on_danger) in [
        (unchanged, Status::Clean, Pass, Pass),
        (drops_role, Status::Found, Stop, Pass),
        (drops_key, Status::Found, Stop, Stop),
        (targeted, Status::Incomplete, Stop, Stop),
        (errored, Status::Found, Stop, Stop),
    ] {
        let review = review_json(CURRENT, &document, "");
        assert_eq!(review.status(), status, "{document}");
        assert_eq!(
            [review.verdict(FailOn::Any), review.verdict(FailOn::Danger)],
            [on_any, on_danger],
            "{document}"
        );
    }
}
