Type: Custom::Replace
Valid: { Value: api.example.com, Old: ".", New: "-" }
Changed: { Value: api.example.com, Old: ".", New: _ }
Invalid: { Value: api.example.com }
