output "preview_request" {
  description = "A request for `unmoor pre-destroy --request` that prints what the hook would do and changes nothing."
  value       = jsonencode(merge(local.request, { yes = false }))
}
