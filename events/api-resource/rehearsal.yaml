Type: Custom::ApiResource
Valid:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/settings
  Key: parameter:/demo/mode
  Create:
    - { Name: put, Call: "ssm:PutParameter", Parameters: { Name: /demo/mode, Type: String, Value: blue } }
  Update:
    - { Name: put, Call: "ssm:PutParameter", Parameters: { Name: /demo/mode, Type: String, Value: blue, Overwrite: true } }
  Delete:
    - { Call: "ssm:DeleteParameter", Parameters: { Name: /demo/mode } }
  Select: { Version: put.Version }
Changed:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/settings
  Key: parameter:/demo/mode
  Create:
    - { Name: put, Call: "ssm:PutParameter", Parameters: { Name: /demo/mode, Type: String, Value: green } }
  Update:
    - { Name: put, Call: "ssm:PutParameter", Parameters: { Name: /demo/mode, Type: String, Value: green, Overwrite: true } }
  Delete:
    - { Call: "ssm:DeleteParameter", Parameters: { Name: /demo/mode } }
  Select: { Version: put.Version }
Replacing:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/settings
  Key: parameter:/demo/colour
  Create:
    - { Name: put, Call: "ssm:PutParameter", Parameters: { Name: /demo/colour, Type: String, Value: blue } }
  Delete:
    - { Call: "ssm:DeleteParameter", Parameters: { Name: /demo/colour } }
  Select: { Version: put.Version }
Invalid:
  # The model has no such operation.
  - RoleArn: arn:aws:iam::123456789012:role/cfnkit/settings
    Key: parameter:/demo/mode
    Create:
      - { Call: "ssm:PutParamter", Parameters: { Name: /demo/mode, Type: String, Value: red } }
  # AWS refuses the first write.
  - RoleArn: arn:aws:iam::123456789012:role/cfnkit/settings
    Key: parameter:/aws/mode
    Create:
      - { Call: "ssm:PutParameter", Parameters: { Name: /aws/mode, Type: String, Value: red } }
    Delete:
      - { Call: "ssm:DeleteParameter", Parameters: { Name: /aws/mode } }
  # The write succeeds and the next step fails, so the rollback has something to undo.
  - RoleArn: arn:aws:iam::123456789012:role/cfnkit/settings
    Key: parameter:/demo/mode
    Create:
      - { Call: "ssm:PutParameter", Parameters: { Name: /demo/mode, Type: String, Value: red } }
      - { Call: "ssm:GetParameter", Parameters: { Name: /demo/missing } }
    Update:
      - { Call: "ssm:PutParameter", Parameters: { Name: /demo/mode, Type: String, Value: red, Overwrite: true } }
      - { Call: "ssm:GetParameter", Parameters: { Name: /demo/missing } }
    Delete:
      - { Call: "ssm:DeleteParameter", Parameters: { Name: /demo/mode } }
# These calls take no idempotency token, so one that may or may not have run is not repeated.
Exemptions:
  - Harm: Orphan
    Scenarios: [crash-at-each-call]
    AfterFailure: interrupted during Create[0]
    Because: A thing whose first write is in doubt may be somebody else's, so it is kept.
  - Harm: Orphan
    Scenarios: [short-deadline]
    AfterFailure: ran out
    Because: A thing whose first write is in doubt may be somebody else's, so it is kept.
  - Harm: RollbackFails
    Scenarios: [crash-at-each-call]
    AfterFailure: interrupted during Update[0]
    Because: A write in doubt fails its request, even in a rollback.
  - Harm: DeletionFails
    Scenarios: [crash-at-each-call]
    AfterFailure: interrupted during Delete[0]
    Because: A write in doubt fails its request, even in a Delete.
