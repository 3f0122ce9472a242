//! Spells every command that unmoor prints, for a POSIX shell. A change stands bare only if the guard has allowed it.

mod route53;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use serde_json::json;
use unmoor_core::base::ids::{Arn, partition_of};
use unmoor_core::base::text;
use unmoor_core::eni_owner::{Owner, OwnerKind};
use unmoor_core::guard::{Allowed, Condition, Keep, Ruling};
use unmoor_core::kinds::ResourceKind;
use unmoor_core::kinds::any_object::{AnyObject, resource_name};
use unmoor_core::kinds::load_balancer::is_classic;
use unmoor_core::kinds::object::{ADMISSION_POLICY, ObjectKind, ObjectRef};
use unmoor_core::kinds::outside_vpc::OutsideKind;
use unmoor_core::kinds::outside_vpc::accelerators::ACCELERATOR_REGION;
use unmoor_core::kinds::proof::Source;
use unmoor_core::kinds::security_group::Reference;
use unmoor_core::kinds::vpc::PartKind;
use unmoor_core::objects::release;
use unmoor_core::remedy::{EniPlace, Remedy, StateChange, Subcommand, Wait};
use unmoor_plan::command as plan;
use unmoor_plan::command::HookInputs;

use super::conditions;
use crate::gateways::shell::Shell;

/// Gives each command the region, the credentials and the `keep` of the run that prints it.
#[derive(Clone)]
pub struct Speller {
    shell: Shell,
    keep: Vec<String>,
    kubernetes_flags: Vec<String>,
}

impl Speller {
    pub fn new(shell: &Shell, keep: &Keep) -> Self {
        Self {
            shell: shell.clone(),
            keep: keep.given().cloned().collect(),
            kubernetes_flags: Vec::new(),
        }
    }

    pub fn with_kubernetes_flags(self, flags: &[String]) -> Self {
        Self {
            kubernetes_flags: flags.to_vec(),
            ..self
        }
    }

    pub fn in_region(&self, region: &str) -> Self {
        Self {
            shell: self.shell.in_region(region),
            ..self.clone()
        }
    }

    pub fn runnable(&self, allowed: &Allowed) -> String {
        self.change(allowed.remedy()).unwrap_or_default()
    }

    /// The lines of a script. What the guard has not allowed is a comment.
    pub fn lines(&self, ruling: &Ruling) -> Vec<String> {
        let mut lines = Vec::new();
        if let Remedy::DeleteEniOwner(owner) = ruling.remedy()
            && let Some(lookup) = self.owner_lookup(owner)
        {
            lines.push(format!("# find it: {lookup}"));
        }
        lines.extend(
            self.change(ruling.remedy())
                .map(|command| line(command, ruling.condition().as_ref())),
        );
        lines
    }

    /// For the end of a sentence: `run: COMMAND`, after the guard's condition if there is one.
    /// `None` if it would harm something that must stay.
    pub fn offer(&self, ruling: &Ruling) -> Option<String> {
        let command = self.change(ruling.remedy())?;
        match ruling {
            Ruling::Allowed(_) => Some(format!("run: {command}")),
            Ruling::OnlyIf(_, condition) => Some(format!("{}, run: {command}", conditions::condition(condition))),
            Ruling::Forbidden(..) => None,
        }
    }

    /// Without `--yes` it changes nothing.
    pub fn sweep_preview(&self, cluster: &str, vpc_id: &str) -> String {
        self.keeping("sweep --cluster-name {} --vpc-id {}", &[cluster, vpc_id], Vec::new())
    }

    /// Shows the name that CloudFormation gave to a resource, or to each of the stack's.
    pub fn stack_lookup(&self, stack: &str, logical_id: Option<&str>) -> String {
        match logical_id {
            Some(id) => self.aws(
                "cloudformation describe-stack-resource --stack-name {} --logical-resource-id {} --query {}",
                &[stack, id, "StackResourceDetail.PhysicalResourceId"],
            ),
            None => self.aws("cloudformation describe-stack-resources --stack-name {}", &[stack]),
        }
    }

    /// The reader puts the role's name in the place of `ROLE`.
    pub fn why_of_role(&self, account: &str) -> String {
        let arn = format!("arn:{}:iam::{account}:role/ROLE", partition_of(&self.shell.region));
        self.keeping("why {}", &[arn.as_str()], Vec::new())
    }

    pub fn wait(&self, wait: &Wait, condition: Option<&Condition>) -> String {
        let command = match wait {
            Wait::Instance(id) => self.aws("ec2 wait instance-terminated --instance-ids {}", &[id]),
            Wait::NatGateway(id) => self.aws("ec2 wait nat-gateway-deleted --nat-gateway-ids {}", &[id]),
            Wait::Compute {
                cluster,
                kind: ResourceKind::NodeGroup,
                name,
            } => self.aws(
                "eks wait nodegroup-deleted --cluster-name {} --nodegroup-name {}",
                &[cluster, name],
            ),
            Wait::Compute { cluster, name, .. } => self.aws(
                "eks wait fargate-profile-deleted --cluster-name {} --fargate-profile-name {}",
                &[cluster, name],
            ),
            Wait::LoadBalancer { id, account } => {
                let flag = if is_classic(id) {
                    "--classic-name"
                } else {
                    "--load-balancer-arn"
                };
                join(self.unmoor(
                    "lb-drain --until deleted {} {} --account-id {}",
                    &[flag, id, account],
                    Vec::new(),
                ))
            }
            Wait::Enis { place, also } => {
                let (flag, id) = match place {
                    EniPlace::Vpc(id) => ("--vpc-id", id),
                    EniPlace::Subnet(id) => ("--subnet-id", id),
                    EniPlace::SecurityGroup(id) => ("--security-group-id", id),
                };
                let mut flags = Vec::new();
                if !also.is_empty() {
                    flags = repeated("--wait-for", [also.iter().map(|kind| kind.name()).sorted().join(",")]);
                }
                join(self.unmoor("eni-wait {} {}", &[flag, id], flags))
            }
        };
        line(command, condition)
    }

    /// `None` for a change that only unmoor itself makes.
    fn change(&self, remedy: &Remedy) -> Option<String> {
        Some(match remedy {
            Remedy::DeleteLoadBalancer { id, .. } if is_classic(id) => {
                self.aws("elb delete-load-balancer --load-balancer-name {}", &[id])
            }
            Remedy::DeleteLoadBalancer { id, .. } => {
                self.aws("elbv2 delete-load-balancer --load-balancer-arn {}", &[id])
            }
            Remedy::UnprotectLoadBalancer(arn) => self.aws(
                "elbv2 modify-load-balancer-attributes --load-balancer-arn {} --attributes {}",
                &[arn, "Key=deletion_protection.enabled,Value=false"],
            ),
            Remedy::SetSubnets { arn, subnet_ids } => {
                let command = fill("aws elbv2 set-subnets --load-balancer-arn {} --subnets", &[arn]);
                join([command, subnet_ids.clone(), self.place()].concat())
            }
            Remedy::DeleteListener { arn, .. } => self.aws("elbv2 delete-listener --listener-arn {}", &[arn]),
            Remedy::DeleteListenerRule { arn, .. } => self.aws("elbv2 delete-rule --rule-arn {}", &[arn]),
            Remedy::DeleteTargetGroup(arn) => self.aws("elbv2 delete-target-group --target-group-arn {}", &[arn]),
            Remedy::DeregisterTargets { from, targets } => {
                let [target] = &targets[..] else { return None };
                let port = target.port.map(|port| format!(",Port={port}")).unwrap_or_default();
                self.aws(
                    "elbv2 deregister-targets --target-group-arn {} --targets {}",
                    &[from, &format!("Id={}{port}", target.id)],
                )
            }
            Remedy::RejectEndpointConnections(id) => self.aws(
                "ec2 reject-vpc-endpoint-connections --service-id {} --vpc-endpoint-ids ID",
                &[id],
            ),
            Remedy::DeleteEndpointService(id) => {
                self.aws("ec2 delete-vpc-endpoint-service-configurations --service-ids {}", &[id])
            }
            Remedy::DeleteVpcLink(id) => self.aws("apigateway delete-vpc-link --vpc-link-id {}", &[id]),
            Remedy::DeleteDnsRecords(records) => self.record_deletion(records)?,
            Remedy::TerminateInstance(id) => self.aws("ec2 terminate-instances --instance-ids {}", &[id]),
            Remedy::DeleteAutoScalingGroup(name) => self.aws(
                "autoscaling delete-auto-scaling-group --auto-scaling-group-name {} --force-delete",
                &[name],
            ),
            Remedy::DeleteEni(id) => self.aws("ec2 delete-network-interface --network-interface-id {}", &[id]),
            Remedy::RemovePublicAddress {
                association: Some(id), ..
            } => self.aws("ec2 disassociate-address --association-id {}", &[id]),
            Remedy::RemovePublicAddress { eni, association: None } => self.aws(
                "ec2 modify-network-interface-attribute --network-interface-id {} --no-associate-public-ip-address",
                &[eni],
            ),
            Remedy::DeleteEniOwner(owner) => self.for_owner(owner, owner_removal(owner)?),
            Remedy::DeleteSecurityGroup { id, .. } => self.aws("ec2 delete-security-group --group-id {}", &[id]),
            Remedy::RevokeReference(reference) => self.revocation(reference),
            Remedy::DeleteEndpoint(id) => self.aws("ec2 delete-vpc-endpoints --vpc-endpoint-ids {}", &[id]),
            Remedy::DeleteSubnet(id) => self.aws("ec2 delete-subnet --subnet-id {}", &[id]),
            Remedy::DeleteRouteTable(id) => self.aws("ec2 delete-route-table --route-table-id {}", &[id]),
            Remedy::DetachPart { kind, id, vpc_id } => self.aws(
                "ec2 detach-{} --{}-id {} --vpc-id {}",
                &[noun(*kind), noun(*kind), id, vpc_id],
            ),
            Remedy::DeletePart { kind, id } => self.aws("ec2 delete-{} --{}-id {}", &[noun(*kind), noun(*kind), id]),
            Remedy::DeleteCluster(name) => self.aws("eks delete-cluster --name {}", &[name]),
            Remedy::UnprotectCluster(name) => {
                self.aws("eks update-cluster-config --name {} --no-deletion-protection", &[name])
            }
            Remedy::DeleteCompute {
                cluster,
                kind: ResourceKind::NodeGroup,
                name,
            } => self.aws(
                "eks delete-nodegroup --cluster-name {} --nodegroup-name {}",
                &[cluster, name],
            ),
            Remedy::DeleteCompute { cluster, name, .. } => self.aws(
                "eks delete-fargate-profile --cluster-name {} --fargate-profile-name {}",
                &[cluster, name],
            ),
            Remedy::DeleteCapability { cluster, name } => self.aws(
                "eks delete-capability --cluster-name {} --capability-name {}",
                &[cluster, name],
            ),
            Remedy::DeleteStack { name, .. } => self.aws("cloudformation delete-stack --stack-name {}", &[name]),
            Remedy::UnprotectStack { name, .. } => self.aws(
                "cloudformation update-termination-protection --stack-name {} --no-enable-termination-protection",
                &[name],
            ),
            Remedy::CreateAccessEntry { cluster, principal } => self.aws(
                "eks create-access-entry --cluster-name {} --principal-arn {}",
                &[cluster, principal.as_deref().unwrap_or("ARN")],
            ),
            Remedy::GrantClusterAdmin { cluster, principal } => {
                let partition = partition_of(&self.shell.region);
                let policy = format!("arn:{partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy");
                self.aws(
                    "eks associate-access-policy --cluster-name {} --principal-arn {} --policy-arn {} \
                     --access-scope type=cluster",
                    &[cluster, principal.as_deref().unwrap_or("ARN"), &policy],
                )
            }
            Remedy::CreateOidcProvider { issuer } => self.aws(
                "iam create-open-id-connect-provider --url {} --client-id-list sts.amazonaws.com",
                &[issuer],
            ),
            Remedy::DeleteOutside { kind, id, .. } => self.deletion_outside(*kind, id)?,
            Remedy::RemoveRoleFromProfile { profile, role } => self.aws(
                "iam remove-role-from-instance-profile --instance-profile-name {} --role-name {}",
                &[profile, role],
            ),
            Remedy::DeleteSource { source, .. } => delete_source(source),
            Remedy::RemoveFinalizers { object, except } if except.is_empty() => remove_finalizers(object),
            Remedy::ForceObjectAway(AnyObject {
                resource,
                namespace,
                name,
                uid,
                ..
            }) => patch_finalizers_away(resource, namespace.as_deref(), name, uid),
            Remedy::RestoreWebhooks(webhooks) => {
                let ObjectRef { kind, name, .. } = &webhooks.configuration;
                let patch = release::webhook_patch(webhooks, false).to_string();
                join(["kubectl", "patch", &kind.name().to_lowercase(), name, "--patch", &patch])
            }
            Remedy::DeleteAdmissionPolicy => {
                format!("kubectl delete validatingadmissionpolicybinding,validatingadmissionpolicy {ADMISSION_POLICY}")
            }
            Remedy::Run(subcommand) => self.run(subcommand),
            Remedy::Terraform(engine, change) => state_change(engine.program(), change),
            Remedy::RevokeNlbRule(_)
            | Remedy::MarkVolumes { .. }
            | Remedy::UnmarkVolumes(_)
            | Remedy::TagAsKept { .. }
            | Remedy::DeleteObject { .. }
            | Remedy::RemoveFinalizers { .. }
            | Remedy::SetWebhooksAside(_)
            | Remedy::CreateAdmissionPolicy => return None,
        })
    }

    fn deletion_outside(&self, kind: OutsideKind, id: &str) -> Option<String> {
        Some(match kind {
            OutsideKind::LaunchTemplate => self.aws("ec2 delete-launch-template --launch-template-id {}", &[id]),
            OutsideKind::InstanceProfile => self.aws("iam delete-instance-profile --instance-profile-name {}", &[id]),
            OutsideKind::LogGroup => self.aws("logs delete-log-group --log-group-name {}", &[id]),
            OutsideKind::Volume => self.aws("ec2 delete-volume --volume-id {}", &[id]),
            OutsideKind::VolumeSnapshot => self.aws("ec2 delete-snapshot --snapshot-id {}", &[id]),
            OutsideKind::Certificate => self.aws("acm delete-certificate --certificate-arn {}", &[id]),
            OutsideKind::Accelerator => self
                .in_region(ACCELERATOR_REGION)
                .aws("globalaccelerator delete-accelerator --accelerator-arn {}", &[id]),
            OutsideKind::Lattice => {
                let noun = match Arn::parse(id)?.resource.split('/').collect::<Vec<_>>()[..] {
                    ["service", _] => "service",
                    ["targetgroup", _] => "target-group",
                    ["servicenetwork", _] => "service-network",
                    ["servicenetworkvpcassociation", _] => "service-network-vpc-association",
                    ["servicenetworkserviceassociation", _] => "service-network-service-association",
                    _ => return None,
                };
                self.aws("vpc-lattice delete-{} --{}-identifier {}", &[noun, noun, id])
            }
        })
    }

    fn revocation(&self, reference: &Reference) -> String {
        let mut permission =
            json!({"IpProtocol": reference.protocol, "UserIdGroupPairs": [{"GroupId": reference.target}]});
        if let Some((from, to)) = reference.ports() {
            permission["FromPort"] = from.into();
            permission["ToPort"] = to.into();
        }
        let direction = if reference.egress { "egress" } else { "ingress" };
        self.aws(
            "ec2 revoke-security-group-{} --group-id {} --ip-permissions {}",
            &[direction, &reference.holder, &format!("[{permission}]")],
        )
    }

    fn run(&self, subcommand: &Subcommand) -> String {
        match subcommand {
            Subcommand::Sweep { cluster, vpc_id, also } => self.keeping(
                "sweep --cluster-name {} --vpc-id {} --yes",
                &[cluster, vpc_id],
                repeated("--also", also.iter().map(|also| also.0)),
            ),
            Subcommand::Cleanup { cluster, vpc_id, also } => {
                let flags = [repeated("--also", also), self.kubernetes_flags.clone()].concat();
                self.keeping("cleanup --vpc-id {} --cluster-name {} --yes", &[vpc_id, cluster], flags)
            }
            Subcommand::PreDestroy {
                cluster,
                vpc_id,
                strip_finalizers,
            } => {
                let mut flags = self.kubernetes_flags.clone();
                if *strip_finalizers {
                    flags.insert(0, "--strip-finalizers".into());
                }
                self.keeping(
                    "pre-destroy --cluster-name {} --vpc-id {} --yes",
                    &[cluster, vpc_id],
                    flags,
                )
            }
            Subcommand::Orphans { cluster, also } => {
                let flags = [repeated("--also", also.iter().map(|also| also.0)), vec!["--yes".into()]].concat();
                self.keeping("orphans --cluster {}", &[cluster], flags)
            }
            Subcommand::DeleteLeakedEnis { subnet_id } => {
                self.keeping("eni-wait --subnet-id {} --delete-leaked", &[subnet_id], Vec::new())
            }
        }
    }

    /// The command that finds the values which an owner's ENIs do not tell.
    fn owner_lookup(&self, owner: &Owner) -> Option<String> {
        let template = match owner.kind {
            OwnerKind::Prometheus => "amp list-scrapers",
            OwnerKind::Fargate => "eks list-fargate-profiles --cluster-name CLUSTER",
            OwnerKind::Ecs => "ecs list-tasks --cluster CLUSTER",
            OwnerKind::Rds if owner.id.is_none() => "rds describe-db-instances",
            OwnerKind::Redshift => "redshift describe-clusters",
            OwnerKind::ClientVpn => "ec2 describe-client-vpn-target-networks --client-vpn-endpoint-id {}",
            OwnerKind::Dms => "dms describe-replication-instances",
            OwnerKind::Glue => "glue get-jobs",
            OwnerKind::Sagemaker if owner.id.is_none() => "sagemaker list-notebook-instances",
            OwnerKind::ApiGateway => "apigatewayv2 get-vpc-links",
            OwnerKind::GlobalAccelerator => "globalaccelerator list-accelerators",
            OwnerKind::Cloudfront => "cloudfront list-vpc-origins",
            OwnerKind::Agentcore => "bedrock-agentcore-control list-agent-runtimes",
            OwnerKind::ServiceEndpoint => "ec2 describe-vpc-endpoints --vpc-endpoint-ids {}",
            _ => return None,
        };
        Some(self.for_owner(owner, template))
    }

    fn for_owner(&self, owner: &Owner, template: &str) -> String {
        let id = owner.id.as_deref().unwrap_or("ID");
        match owner.kind {
            OwnerKind::GlobalAccelerator => self.in_region(ACCELERATOR_REGION).aws(template, &[id]),
            _ => self.aws(template, &[id]),
        }
    }

    fn aws(&self, template: &str, values: &[&str]) -> String {
        join([fill(&format!("aws {template}"), values), self.place()].concat())
    }

    fn unmoor(&self, template: &str, values: &[&str], flags: Vec<String>) -> Vec<String> {
        let command = fill(&format!("unmoor {template}"), values);
        [
            command,
            flags,
            self.place(),
            repeated("--role-arn", &self.shell.role_arn),
        ]
        .concat()
    }

    /// A run of unmoor that deletes, or shows what it would delete.
    fn keeping(&self, template: &str, values: &[&str], flags: Vec<String>) -> String {
        join([self.unmoor(template, values, flags), repeated("--keep", &self.keep)].concat())
    }

    fn place(&self) -> Vec<String> {
        let Shell {
            region,
            profile,
            endpoint_url,
            ..
        } = &self.shell;
        [
            repeated("--region", [region]),
            repeated("--profile", profile),
            repeated("--endpoint-url", endpoint_url),
        ]
        .concat()
    }
}

fn line(command: String, condition: Option<&Condition>) -> String {
    match condition {
        None => command,
        // Its placeholders show what is missing.
        Some(Condition::Incomplete) => format!("# {command}"),
        Some(condition) => format!("# {}: {command}", text::one_line(&conditions::condition(condition))),
    }
}

/// `None` if only its own service can remove it.
fn owner_removal(owner: &Owner) -> Option<&'static str> {
    Some(match owner.kind {
        OwnerKind::Alb | OwnerKind::Nlb | OwnerKind::Gwlb => "elbv2 delete-load-balancer --load-balancer-arn {}",
        OwnerKind::ClassicLb => "elb delete-load-balancer --load-balancer-name {}",
        OwnerKind::NatGateway => "ec2 delete-nat-gateway --nat-gateway-id {}",
        OwnerKind::VpcEndpoint | OwnerKind::Guardduty => "ec2 delete-vpc-endpoints --vpc-endpoint-ids {}",
        OwnerKind::Lambda => "lambda delete-function --function-name {}",
        OwnerKind::Eks => "eks delete-cluster --name {}",
        OwnerKind::Instance => "ec2 terminate-instances --instance-ids {}",
        OwnerKind::VpcCni
        | OwnerKind::Cilium
        | OwnerKind::Trunk
        | OwnerKind::Branch
        | OwnerKind::AutoMode
        | OwnerKind::Unknown => "ec2 delete-network-interface --network-interface-id ID",
        OwnerKind::Prometheus => "amp delete-scraper --scraper-id {}",
        OwnerKind::Fargate => "eks delete-fargate-profile --cluster-name CLUSTER --fargate-profile-name NAME",
        OwnerKind::Ecs => "ecs stop-task --cluster CLUSTER --task TASK",
        OwnerKind::Rds if owner.id.is_some() => "rds delete-db-proxy --db-proxy-name {}",
        OwnerKind::Rds => "rds delete-db-instance --db-instance-identifier NAME",
        OwnerKind::Elasticache => "elasticache delete-cache-cluster --cache-cluster-id {}",
        OwnerKind::Efs => "efs delete-mount-target --mount-target-id {}",
        OwnerKind::Fsx => "fsx delete-file-system --file-system-id {}",
        OwnerKind::Opensearch => "opensearch delete-domain --domain-name {}",
        OwnerKind::Msk => "kafka delete-cluster --cluster-arn {}",
        OwnerKind::Redshift => "redshift delete-cluster --cluster-identifier NAME",
        OwnerKind::TransitGateway => "ec2 delete-transit-gateway-vpc-attachment --transit-gateway-attachment-id {}",
        OwnerKind::Resolver => "route53resolver delete-resolver-endpoint --resolver-endpoint-id {}",
        OwnerKind::ClientVpn => {
            "ec2 disassociate-client-vpn-target-network --client-vpn-endpoint-id {} --association-id ASSOCIATION"
        }
        OwnerKind::Directory => "ds delete-directory --directory-id {}",
        OwnerKind::Dms => "dms delete-replication-instance --replication-instance-arn ARN",
        OwnerKind::Glue => "glue batch-stop-job-run --job-name NAME --job-run-ids RUN",
        OwnerKind::Sagemaker if owner.id.is_some() => "sagemaker delete-domain --domain-id {}",
        OwnerKind::Sagemaker => "sagemaker delete-notebook-instance --notebook-instance-name NAME",
        OwnerKind::ApiGateway => "apigatewayv2 delete-vpc-link --vpc-link-id ID",
        OwnerKind::NetworkFirewall => "network-firewall delete-firewall --firewall-arn {}",
        OwnerKind::InstanceConnect => "ec2 delete-instance-connect-endpoint --instance-connect-endpoint-id {}",
        OwnerKind::GlobalAccelerator => "globalaccelerator delete-endpoint-group --endpoint-group-arn ARN",
        OwnerKind::Cloudfront => "cloudfront delete-vpc-origin --id ID --if-match ETAG",
        OwnerKind::Agentcore => "bedrock-agentcore-control delete-agent-runtime --agent-runtime-id ID",
        OwnerKind::Mq => "mq delete-broker --broker-id {}",
        OwnerKind::Firehose => "firehose delete-delivery-stream --delivery-stream-name {}",
        OwnerKind::ServiceEndpoint => return None,
    })
}

/// What the AWS CLI calls it.
fn noun(kind: PartKind) -> &'static str {
    match kind {
        PartKind::NatGateway => "nat-gateway",
        PartKind::InternetGateway => "internet-gateway",
        PartKind::EgressOnlyGateway => "egress-only-internet-gateway",
        PartKind::VpnGateway => "vpn-gateway",
        PartKind::Peering => "vpc-peering-connection",
        PartKind::NetworkAcl => "network-acl",
    }
}

fn delete_source(Source { kind, path }: &Source) -> String {
    let noun = kind.name().to_lowercase();
    match path.split_once('/') {
        Some((namespace, name)) => join(["kubectl", "delete", &noun, "--namespace", namespace, name]),
        None if *kind == ObjectKind::Ingress => format!("delete every Ingress of group {}", join([path])),
        None => join(["kubectl", "delete", &noun, path]),
    }
}

fn remove_finalizers(object: &ObjectRef) -> String {
    let resource = object.kind.resource();
    let resource = resource_name(resource.plural, resource.group);
    patch_finalizers_away(&resource, object.namespace.as_deref(), &object.name, &object.uid)
}

/// kubectl's context may be another cluster, whose namesake the test of the UID spares.
fn patch_finalizers_away(resource: &str, namespace: Option<&str>, name: &str, uid: &str) -> String {
    let patch = json!([
        {"op": "test", "path": "/metadata/uid", "value": uid},
        {"op": "remove", "path": "/metadata/finalizers"},
    ]);
    let target = fill("kubectl patch {} {}", &[resource, name]);
    join(
        [
            target,
            repeated("--namespace", namespace),
            fill("--type json --patch {}", &[&patch.to_string()]),
        ]
        .concat(),
    )
}

fn state_change(program: &str, change: &StateChange) -> String {
    match change {
        StateChange::Refresh => format!("{program} apply -refresh-only"),
        StateChange::Forget { address } => join([program, "state", "rm", address.as_deref().unwrap_or("ADDRESS")]),
        StateChange::Import { address, id } => join([program, "import", address.as_deref().unwrap_or("ADDRESS"), id]),
    }
}

pub fn of_plan(command: &plan::Command) -> String {
    use unmoor_plan::edit::Edit;

    let name = |program: &plan::Program| match program {
        plan::Program::Engine(engine) => engine.program(),
        plan::Program::Terragrunt => "terragrunt",
    };
    match command {
        plan::Command::Terraform(program, subcommand) => {
            let program = name(program);
            match subcommand {
                plan::Subcommand::Plan => format!("{program} plan"),
                plan::Subcommand::BackUpState => format!("{program} state pull > backup-$(date +%Y%m%d%H%M%S).tfstate"),
                plan::Subcommand::StateList { address } => join([program, "state", "list", address]),
            }
        }
        plan::Command::Edit(program, ruling) => {
            let program = name(program);
            let spelled = match ruling.proposed() {
                Edit::Move { from, to } => join([program, "state", "mv", from, to]),
                Edit::Forget { address } => join([program, "state", "rm", address]),
                Edit::Import { address, id } => join([program, "import", address, id.as_deref().unwrap_or("ID")]),
                Edit::Untaint { address } => join([program, "untaint", address]),
            };
            if ruling.allowed().is_some() {
                spelled
            } else {
                format!("# {spelled}")
            }
        }
        plan::Command::Unmoor(ruling, inputs) => {
            let HookInputs {
                region,
                account_id,
                profile,
                endpoint_url,
                role_arn,
                keep,
            } = inputs.clone();
            let shell = Shell {
                region,
                profile,
                endpoint_url,
                role_arn,
            };
            let mut lines = Speller::new(&shell, &keep.into_iter().collect()).lines(ruling);
            if let (Some(last), Some(account_id)) = (lines.last_mut(), account_id) {
                *last += &format!(" --account-id {}", join([account_id]));
            }
            lines.join("\n")
        }
    }
}

/// The user's own destroy again, with these variables set.
pub fn destroy(program: &str, variables: &[(&str, String)]) -> String {
    let mut command = String::new();
    for (name, value) in variables {
        // A comma needs no quotes in an assignment, and lists read better without them.
        command += &format!("{name}={} ", value.split(',').map(|part| join([part])).join(","));
    }
    format!("{command}{program} destroy")
}

/// The template is unmoor's own text, and is split at spaces. Each `{}` in it takes one value, whole.
fn fill(template: &str, values: &[&str]) -> Vec<String> {
    let mut values = values.iter();
    let fill_word = |word: &str| match word.split_once("{}") {
        Some((before, after)) => format!("{before}{}{after}", values.next().unwrap_or(&"")),
        None => word.to_owned(),
    };
    template.split(' ').map(fill_word).collect()
}

fn repeated<S: AsRef<str>>(flag: &str, values: impl IntoIterator<Item = S>) -> Vec<String> {
    values
        .into_iter()
        .flat_map(|value| [flag.to_owned(), value.as_ref().to_owned()])
        .collect()
}

fn join<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    // Quoting fails only on NUL, which `one_line` has dropped.
    let quote = |word: S| {
        shlex::try_quote(&text::one_line(word.as_ref()))
            .unwrap_or_default()
            .into_owned()
    };
    words.into_iter().map(quote).join(" ")
}
