output "target_ids" {
  description = "The target IDs, unchanged. Attachments that use them are destroyed before the wait, which starts the drain."

  # The variable, not the hook's copy of it, so the IDs stay known while the hook is being updated.
  value      = var.target_ids
  depends_on = [terraform_data.drain, terraform_data.old_targets_drain]
}
