terraform {
  required_version = ">= 1.6"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.0"
    }
  }
}

# Stands for the resource's existence: it makes up an Owner, and sends the Delete. It is stored before
# anything is made, so a destroy also finds what a failed apply began.
resource "aws_lambda_invocation" "resource" {
  function_name   = var.function_name
  lifecycle_scope = "CRUD"
  triggers        = merge(var.triggers, { type = var.type })

  input = jsonencode({
    ResourceType = var.type
    Owner        = "${var.name}-${uuid()}"
    DeleteOnly   = true
  })

  # The Delete comes before that of whatever the properties name.
  depends_on = [var.properties]

  lifecycle {
    # The Owner changes only on replacement, so the Delete of an old instance never reaches the new one.
    ignore_changes = [input, function_name]
  }
}

# Sends the properties. Terraform stores a failed update as if it had worked, but never a failed create,
# so each change makes this anew. Destroying it sends nothing.
resource "aws_lambda_invocation" "properties" {
  function_name   = var.function_name
  lifecycle_scope = "CREATE_ONLY"

  input = jsonencode({
    RequestType        = "Update"
    ResourceType       = var.type
    Owner              = local.owner
    ResourceProperties = var.properties
    RevealSecrets      = var.reveal_secrets
    ExternalId         = var.external_id
  })

  lifecycle {
    precondition {
      condition     = aws_lambda_invocation.resource.function_name == var.function_name
      error_message = "function_name cannot change. Set it back, or move to the new provider with -replace on this module's aws_lambda_invocation.resource."
    }
  }
}

locals {
  owner  = jsondecode(aws_lambda_invocation.resource.input).Owner
  result = jsondecode(aws_lambda_invocation.properties.result)
}
