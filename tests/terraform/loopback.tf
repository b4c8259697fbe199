# Joins each configuration under test. The endpoint of every service comes from AWS_ENDPOINT_URL.
provider "aws" {
  s3_use_path_style           = true
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  max_retries                 = 2
}
