//! The Terraform types whose resources have ENIs.

use clap::ValueEnum;

use crate::eni_owner::OwnerKind;

/// The Terraform types whose ENIs give no ID, or not the one in the state.
pub(super) fn unnamed_types(kind: OwnerKind) -> &'static [&'static str] {
    match kind {
        OwnerKind::Rds => &[
            "aws_db_instance",
            "aws_rds_cluster",
            "aws_docdb_cluster",
            "aws_neptune_cluster",
        ],
        OwnerKind::Elasticache => &["aws_elasticache_replication_group", "aws_elasticache_serverless_cache"],
        OwnerKind::Opensearch => &["aws_opensearch_domain", "aws_elasticsearch_domain"],
        OwnerKind::Redshift => &["aws_redshift_cluster", "aws_redshiftserverless_workgroup"],
        OwnerKind::Fargate => &["aws_eks_fargate_profile"],
        OwnerKind::Ecs => &["aws_ecs_service"],
        OwnerKind::Dms => &["aws_dms_replication_instance"],
        OwnerKind::ApiGateway => &["aws_apigatewayv2_vpc_link"],
        _ => &[],
    }
}

pub(super) fn has_enis(terraform_type: &str) -> bool {
    OwnerKind::value_variants()
        .iter()
        .any(|kind| kind.terraform_types().contains(&terraform_type) || unnamed_types(*kind).contains(&terraform_type))
}
