# Every way to write a value that a reader could get wrong. It uses none of the template language.
AWSTemplateFormatVersion: 2010-09-09
Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Metadata:
  Numbers: [1.10, 0, -0, +1, 0755, 0x1F, 0b101, 1_000, 1:30, 1:30.5, .5, 5., 1.0e+3, -2.5E-3, 123456789012345678901234567890]
  NotNumbers: [012345678901, 1e3, 123e456, 1.2.3, 09, 1:60, 1:_30, 0_x1, 1.0e_+3, 0o17, -.5x, "1.10", '007', 10.0.0.0/16]
  Booleans: [yes, No, ON, off, true, False, y, n, "yes", 'true', !!str on]
  Nothing: [~, null, "", "null", "~"]
  Blank:
  Awkward: ["a: b", "a #b", "- x", "*", "&x", "!x", " lead", "trail ", "\t", "\u0085\u2028\x7f", "{{resolve:ssm:x}}", "<<", "=", "é😀"]
  Literal: |
    first
      indented

    last
  Folded: >-
    one
    two
  Kept: |+
    text

  Defaults: &defaults {Timeout: 3, MemorySize: 128}
  Merged:
    <<: *defaults
    Timeout: 30
  Choice: {Variable: $.size, NumericLessThan: 3}
  Data: {Variable: size}
Mappings:
  Accounts:
    012345678901: {Name: audit}
    123456789012: {Name: main}
Conditions:
  IsMain: !Equals [!Ref AWS::AccountId, 123456789012]
  IsOther: !Not [!Condition IsMain]
Resources:
  Fn::ForEach::Topics:
    - Name
    - [One, Two]
    - Topic${Name}:
        Type: AWS::SNS::Topic
        Properties:
          TopicName: !Sub ${Name}-${!Literal}
          DisplayName: !ToJsonString {Zones: !GetAZs , Count: {Fn::Length: [1, 2]}}
Outputs:
  Nested:
    Value: !GetAtt Stack.Outputs.Name
  Tagged:
    Value: !Base64 007
  Encoded:
    Value: !Base64
      Fn::Sub: |
        #!/bin/sh
        echo ${AWS::Region} "$HOME"
