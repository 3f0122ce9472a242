# No output depends on the hook. Whatever used one would be destroyed before the hook had started.

output "preview_request" {
  description = "A request for `unmoor cleanup --request` that prints what the hook would do and changes nothing."
  value       = jsonencode(merge(local.request, { yes = false }))
}
