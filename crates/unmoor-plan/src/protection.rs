//! The destruction of what cannot be made again.

use regex_lite::Regex;
use unmoor_core::base::text::pattern;
use unmoor_core::terraform::address;

use crate::danger::{Danger, Fate, Hazard, ProtectedBy};
use crate::input::plan::ResourceChange;

/// Keys, databases and stores, whose contents go with them.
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
    azurerm_cosmosdb_account";

pub struct Protection {
    built_in: Regex,
    chosen: Option<Regex>,
}

#[derive(Debug)]
pub struct PatternsTooLong;

/// `*` stands for anything, and a module or block covers all that is inside it.
fn any_of<'a>(patterns: impl Iterator<Item = &'a str>) -> String {
    let alternatives: Vec<_> = patterns
        .map(|glob| regex_lite::escape(glob).replace(r"\*", ".*"))
        .collect();
    format!(r"^(?:{})(?:$|[.\[])", alternatives.join("|"))
}

impl Protection {
    /// `globs` are those of `--protect`.
    pub fn new(globs: &[String]) -> Result<Self, PatternsTooLong> {
        let chosen = if globs.is_empty() {
            None
        } else {
            let source = any_of(globs.iter().map(|glob| glob.trim()));
            Some(Regex::new(&source).map_err(|_| PatternsTooLong)?)
        };
        Ok(Self {
            built_in: pattern(&any_of(IRREPLACEABLE.split_whitespace())),
            chosen,
        })
    }

    /// The change is one that destroys.
    pub(crate) fn judge(&self, change: &ResourceChange, is_declared: bool) -> Option<Danger> {
        let protected_by = if self.is_chosen(change) {
            ProtectedBy::ProtectOption
        } else if self.built_in.is_match(&change.resource_type) {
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
        let Some(chosen) = &self.chosen else { return false };
        chosen.is_match(&change.resource_type)
            || chosen.is_match(&change.address)
            || chosen.is_match(&address::without_keys(&change.address))
    }
}
