variable "type" {
  description = "The resource type, such as Custom::BucketNotification. A change replaces the resource."
  type        = string
  nullable    = false
}

variable "properties" {
  description = "What a template would give as Properties, without ServiceToken and ServiceTimeout. A null is left out."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = can(keys(var.properties))
    error_message = "properties must be an object, such as { Value = \"text\" }. Do not pass it through jsonencode."
  }
}

variable "triggers" {
  description = "Values whose change replaces the resource, such as the ARN of a function that Terraform may itself replace."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = !contains(keys(var.triggers), "type")
    error_message = "triggers cannot have the key type, which the module uses. Choose another."
  }
}

variable "name" {
  description = "Starts the Owner, which logs and a notification's id show. It is read once, and need not be unique."
  type        = string
  default     = "terraform"
  nullable    = false
}

variable "function_name" {
  description = "The name or ARN of the provider's function. It cannot change."
  type        = string
  default     = "cfnkit-provider"
  nullable    = false
}

variable "external_id" {
  description = "For a type with a RoleArn. The role's trust policy must require the external id owner: followed by this."
  type        = string
  default     = null
}

variable "reveal_secrets" {
  description = "Whether to fetch attributes that are marked NoEcho. They are then in the state, and in the output of later plans."
  type        = bool
  default     = false
  nullable    = false
}
