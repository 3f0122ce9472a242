//! IAM, Auto Scaling and CloudFormation, all read-only.

use std::collections::BTreeMap;

use aws_sdk_iam::types::{ContextEntry, ContextKeyTypeEnum, EvaluationResult};
use unmoor_core::base::action::Action;
use unmoor_core::base::error::{Error, Result, found};
use unmoor_core::base::ids::Arn;
use unmoor_core::kinds::cluster::Tagged;
use unmoor_core::kinds::marks::KEEP_TAG;
use unmoor_core::permissions::Simulated;

use super::{Aws, owned};

const MOST_GROUP_NAMES: usize = 50;

impl Aws {
    pub async fn has_oidc_provider(&self, arn: &str) -> Result<bool> {
        let iam = aws_sdk_iam::Client::new(&self.config);
        let send = || {
            iam.get_open_id_connect_provider()
                .open_id_connect_provider_arn(arn)
                .send()
        };
        Ok(found(self.call(Action::GetOpenIDConnectProvider, send).await)?.is_some())
    }

    /// With the IDs of their subnets.
    pub async fn auto_scaling_groups_tagged(&self, key: &str) -> Result<Vec<Tagged>> {
        let filter = aws_sdk_autoscaling::types::Filter::builder()
            .name("tag-key")
            .values(key)
            .build();
        self.auto_scaling_groups(Some(vec![filter]), None).await
    }

    pub async fn auto_scaling_groups_named(&self, names: &[String]) -> Result<Vec<Tagged>> {
        let mut groups = Vec::new();
        for batch in names.chunks(MOST_GROUP_NAMES) {
            groups.extend(self.auto_scaling_groups(None, Some(batch.into())).await?);
        }
        Ok(groups)
    }

    pub async fn all_auto_scaling_groups(&self) -> Result<Vec<Tagged>> {
        self.auto_scaling_groups(None, None).await
    }

    async fn auto_scaling_groups(
        &self,
        filters: Option<Vec<aws_sdk_autoscaling::types::Filter>>,
        names: Option<Vec<String>>,
    ) -> Result<Vec<Tagged>> {
        let client = aws_sdk_autoscaling::Client::new(&self.config);
        let request = client
            .describe_auto_scaling_groups()
            .set_filters(filters)
            .set_auto_scaling_group_names(names);
        let convert = |group: &aws_sdk_autoscaling::types::AutoScalingGroup| {
            let subnets = group
                .vpc_zone_identifier()
                .unwrap_or_default()
                .split(',')
                .map(str::trim);
            Tagged {
                name: owned(group.auto_scaling_group_name()),
                status: owned(group.status()),
                vpc_ids: Vec::new(),
                subnet_ids: subnets.filter(|id| !id.is_empty()).map(str::to_owned).collect(),
                tags: group
                    .tags()
                    .iter()
                    .map(|tag| (owned(tag.key()), owned(tag.value())))
                    .collect(),
            }
        };
        let send = |token| request.clone().set_next_token(token).send();
        self.pages(Action::DescribeAutoScalingGroups, send, |page| {
            (
                page.auto_scaling_groups().iter().map(convert).collect(),
                page.next_token,
            )
        })
        .await
    }

    pub async fn stacks(&self) -> Result<Vec<Tagged>> {
        use aws_sdk_cloudformation::{Client, types};
        let client = Client::new(&self.config);
        let convert = |stack: &types::Stack| Tagged {
            name: owned(stack.stack_name()),
            status: owned(stack.stack_status().map(|status| status.as_str())),
            vpc_ids: Vec::new(),
            subnet_ids: Vec::new(),
            tags: stack
                .tags()
                .iter()
                .map(|tag| (owned(tag.key()), owned(tag.value())))
                .collect(),
        };
        let send = |token| client.describe_stacks().set_next_token(token).send();
        self.pages(Action::DescribeStacks, send, |page| {
            (page.stacks().iter().map(convert).collect(), page.next_token)
        })
        .await
    }

    /// CloudFormation tells this reliably only when it is asked about one stack.
    pub async fn has_termination_protection(&self, stack: &str) -> Result<bool> {
        let request = aws_sdk_cloudformation::Client::new(&self.config)
            .describe_stacks()
            .stack_name(stack);
        let Some(answer) = found(self.call(Action::DescribeStacks, || request.clone().send()).await)? else {
            return Ok(false);
        };
        Ok(answer
            .stacks()
            .iter()
            .any(|stack| stack.enable_termination_protection() == Some(true)))
    }

    /// Whether IAM would allow the caller each action, on any resource. Nothing is tried.
    pub async fn simulate(&self, actions: Vec<String>) -> Result<BTreeMap<String, Simulated>> {
        let iam = aws_sdk_iam::Client::new(&self.config);
        let caller = &self.identity().await?.arn;
        // A session's ARN lacks the role's path, which the simulator needs.
        let principal =
            match Arn::parse(caller).and_then(|arn| arn.resource.strip_prefix("assumed-role/")?.split('/').next()) {
                Some(role) => {
                    let answer = self
                        .call(Action::GetRole, || iam.get_role().role_name(role).send())
                        .await?;
                    answer
                        .role
                        .ok_or_else(|| Error::failed("iam:GetRole gave an empty answer"))?
                        .arn
                }
                None => caller.clone(),
            };
        // The simulator knows only the context that it is given. Without the region, a policy that locks the account
        // to some regions would deny everything; without a tag's key, unmoor's own right to tag would not apply.
        let region = context_entry("aws:RequestedRegion", ContextKeyTypeEnum::String, &self.shell.region);
        let tag_keys = context_entry("aws:TagKeys", ContextKeyTypeEnum::StringList, KEEP_TAG.0);
        let request = iam
            .simulate_principal_policy()
            .set_context_entries(Some(vec![region, tag_keys]))
            .policy_source_arn(principal)
            .set_action_names(Some(actions));
        let convert = |result: &EvaluationResult| (result.eval_action_name.clone(), decision(result));
        let send = |marker| request.clone().set_marker(marker).send();
        let results = self.pages(Action::SimulatePrincipalPolicy, send, |page| {
            (page.evaluation_results().iter().map(convert).collect(), page.marker)
        });
        Ok(results.await?.into_iter().collect())
    }
}

fn context_entry(key: &str, kind: ContextKeyTypeEnum, value: &str) -> ContextEntry {
    ContextEntry::builder()
        .context_key_name(key)
        .context_key_type(kind)
        .context_key_values(value)
        .build()
}

fn decision(result: &EvaluationResult) -> Simulated {
    let organization = result.organizations_decision_detail();
    if result.eval_decision.as_str() == "allowed" {
        Simulated::Allowed
    } else if organization.is_some_and(|detail| !detail.allowed_by_organizations()) {
        Simulated::DeniedByOrganization
    } else {
        Simulated::Denied
    }
}
