Type: Custom::Lower
Valid: { Value: My-Stack }
Changed: { Value: Other-Stack }
Invalid: { Value: [not, text] }
