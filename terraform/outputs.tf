output "id" {
  description = "What Ref gives in a template."
  value       = local.result.PhysicalResourceId
}

output "attributes" {
  description = "What Fn::GetAtt gives: strings and lists of strings, by name. Empty if they are marked NoEcho."
  value       = { for name, value in local.result.Data : name => value if !can(local.result.NoEcho) }
}

output "secret_attributes" {
  description = "The attributes, whether or not they are marked NoEcho. Those that are need reveal_secrets."
  value       = local.result.Data
  sensitive   = true
}

output "owner" {
  description = "The name under which the provider knows this resource."
  value       = local.owner
}
