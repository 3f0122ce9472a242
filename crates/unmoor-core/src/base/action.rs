//! AWS's calls. Denials, rate limits and policies all name them by these values.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Action {
    pub api: Api,
    name: &'static str,
    pub changes_things: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Api {
    /// By its prefix in IAM.
    Service(&'static str),
    /// The two load balancer APIs share a prefix and names, and have separate rate limits.
    Elb,
    ClassicElb,
}

impl Api {
    pub const EC2: Self = Self::Service("ec2");
    pub const IAM: Self = Self::Service("iam");
    pub const ROUTE_53: Self = Self::Service("route53");
}

impl Action {
    pub const fn read(api: Api, name: &'static str) -> Self {
        Self {
            api,
            name,
            changes_things: false,
        }
    }

    pub const fn change(api: Api, name: &'static str) -> Self {
        Self {
            api,
            name,
            changes_things: true,
        }
    }

    /// Such a right can be limited to unmoor's own tags.
    pub fn changes_tags(self) -> bool {
        self.changes_things && self.name.contains("Tag")
    }

    /// The name in an IAM policy.
    pub fn iam_name(self) -> String {
        match self.api {
            // API Gateway's actions are HTTP methods.
            Api::Service("apigateway") => "apigateway:GET".into(),
            Api::Service(prefix) => format!("{prefix}:{}", self.name),
            Api::Elb | Api::ClassicElb => format!("elasticloadbalancing:{}", self.name.trim_start_matches("Classic")),
        }
    }
}

macro_rules! actions {
    ($($api:expr => { reads: $($read:ident)*; changes: $($change:ident)*; })+) => {
        // They are spelt as AWS spells them.
        #[allow(non_upper_case_globals)]
        impl Action {$(
            $(pub const $read: Self = Self::read($api, stringify!($read));)*
            $(pub const $change: Self = Self::change($api, stringify!($change));)*
        )+}
    };
}

// A kind outside the VPC names its own calls, in its own file.
actions! {
    Api::Service("acm") => { reads: DescribeCertificate; changes: ; }
    Api::Service("apigateway") => { reads: GetVpcLinks; changes: ; }
    Api::Service("autoscaling") => { reads: DescribeAutoScalingGroups; changes: ; }
    Api::Service("cloudformation") => { reads: DescribeStacks ListStacks; changes: ; }
    Api::EC2 => {
        reads: DescribeAddresses DescribeEgressOnlyInternetGateways DescribeInstanceConnectEndpoints DescribeInstances
            DescribeInstanceTypeOfferings DescribeInternetGateways DescribeNatGateways DescribeNetworkAcls
            DescribeNetworkInterfaces DescribeRegions DescribeRouteTables DescribeSecurityGroups
            DescribeSecurityGroupReferences DescribeSubnets DescribeTransitGatewayAttachments DescribeVpcEndpoints
            DescribeVpcEndpointServiceConfigurations DescribeVpcPeeringConnections DescribeVpcs DescribeVpnGateways;
        changes: CreateTags DeleteNetworkInterface DeleteSecurityGroup DeleteTags RevokeSecurityGroupEgress
            RevokeSecurityGroupIngress TerminateInstances;
    }
    Api::Service("eks") => {
        reads: DescribeCluster DescribeFargateProfile DescribeNodegroup ListAddons ListCapabilities ListClusters
            ListFargateProfiles ListNodegroups;
        changes: DeleteFargateProfile DeleteNodegroup;
    }
    Api::Elb => {
        reads: DescribeListeners DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeRules DescribeTags
            DescribeTargetGroupAttributes DescribeTargetGroups DescribeTargetHealth;
        changes: AddTags DeleteLoadBalancer DeleteTargetGroup DeregisterTargets ModifyLoadBalancerAttributes;
    }
    Api::ClassicElb => {
        reads: ClassicDescribeLoadBalancerAttributes ClassicDescribeLoadBalancers ClassicDescribeTags
            DescribeInstanceHealth;
        changes: ClassicAddTags ClassicDeleteLoadBalancer DeregisterInstancesFromLoadBalancer;
    }
    Api::IAM => { reads: GetOpenIDConnectProvider GetRole SimulatePrincipalPolicy; changes: ; }
    Api::Service("lambda") => { reads: GetFunctionConcurrency; changes: ; }
    Api::ROUTE_53 => { reads: ListHostedZones ListResourceRecordSets; changes: ChangeResourceRecordSets; }
    Api::Service("sts") => { reads: AssumeRole GetCallerIdentity; changes: ; }
    Api::Service("tag") => { reads: GetResources; changes: ; }
}
