output "preview_request" {
  description = "A request for `unmoor cleanup --request` that prints what the hook would do and changes nothing."
  value       = module.cleanup.preview_request
}
