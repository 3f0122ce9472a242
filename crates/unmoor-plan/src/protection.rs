//! The destruction of what cannot be made again.

use regex_lite::Regex;
use unmoor_core::base::text::pattern;

use crate::danger::{Danger, Fate, Hazard, ProtectedBy};
use crate::input::plan::ResourceChange;
use crate::patterns::{Pattern, PatternsTooLong, any_of};

/// Keys, databases, stores and namespaces, whose contents go with them.
const IRREPLACEABLE: &str = "\
    aws_kms_key aws_kms_external_key aws_kms_replica_key aws_cloudhsm_v2_cluster aws_s3_bucket aws_s3_directory_bucket \
    aws_db_instance aws_rds_cluster aws_rds_global_cluster aws_dynamodb_table aws_docdb_cluster aws_neptune_cluster \
    aws_redshift_cluster aws_redshiftserverless_namespace aws_elasticache_cluster aws_elasticache_replication_group \
    aws_memorydb_cluster aws_opensearch_domain aws_elasticsearch_domain aws_msk_cluster aws_efs_file_system aws_ebs_volume \
    aws_fsx_*_file_system aws_backup_vault aws_glacier_vault aws_secretsmanager_secret aws_cognito_user_pool \
    google_kms_crypto_key google_kms_key_ring google_storage_bucket google_sql_database_instance google_sql_database \
    google_bigquery_dataset google_bigquery_table google_spanner_instance google_spanner_database google_bigtable_instance \
    google_firestore_database google_alloydb_cluster google_compute_disk google_filestore_instance \
    google_secret_manager_secret google_project \
    azurerm_key_vault azurerm_key_vault_key azurerm_storage_account azurerm_storage_container azurerm_managed_disk \
    azurerm_mssql_server azurerm_mssql_database azurerm_postgresql_flexible_server azurerm_mysql_flexible_server \
    azurerm_cosmosdb_account \
    kubernetes_namespace kubernetes_namespace_v1";

pub struct Protection {
    built_in: Regex,
    chosen: Vec<Pattern>,
}

impl Protection {
    /// `globs` are those of `--protect`.
    pub fn new(globs: &[String]) -> Result<Self, PatternsTooLong> {
        Ok(Self {
            built_in: pattern(&any_of(IRREPLACEABLE.split_whitespace())),
            chosen: Pattern::all(globs)?,
        })
    }

    /// The change is one that destroys.
    pub(crate) fn judge(&self, change: &ResourceChange, is_declared: bool) -> Option<Danger> {
        let protected_by = if self.is_chosen(change) {
            ProtectedBy::ProtectOption
        } else if self.built_in.is_match(&change.resource_type) || is_manifest_of_namespace(change) {
            ProtectedBy::ResourceType
        } else {
            return None;
        };
        let fate = if change.replaces() {
            Fate::Replaced
        } else {
            Fate::Destroyed
        };
        Some(Danger::new(
            &change.address,
            Hazard::Irreplaceable {
                fate,
                protected_by,
                is_declared,
            },
        ))
    }

    fn is_chosen(&self, change: &ResourceChange) -> bool {
        self.chosen
            .iter()
            .any(|pattern| pattern.covers(&change.resource_type) || pattern.covers(&change.address))
    }
}

fn is_manifest_of_namespace(change: &ResourceChange) -> bool {
    match change.resource_type.as_str() {
        "kubernetes_manifest" => change.change.before.parse()["manifest"]["kind"] == "Namespace",
        "kubectl_manifest" => change.change.before.parse()["kind"] == "Namespace",
        _ => false,
    }
}
