resource "aws_s3_bucket" "photos" {}

resource "aws_lambda_function" "thumbnailer" {
  function_name = "thumbnailer"
  role          = "arn:aws:iam::123456789012:role/thumbnailer"
  runtime       = "python3.13"
  handler       = "index.handler"
  filename      = "thumbnailer.zip"
}

resource "aws_lambda_permission" "photos" {
  function_name = aws_lambda_function.thumbnailer.function_name
  action        = "lambda:InvokeFunction"
  principal     = "s3.amazonaws.com"
}

variable "branch" {
  default = "Feature/Login"
}
