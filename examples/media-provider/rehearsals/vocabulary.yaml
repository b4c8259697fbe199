Type: Custom::Vocabulary
Valid: { NamePrefix: terms, LanguageCode: en-US, Phrases: [codec] }
Changed: { NamePrefix: terms, LanguageCode: en-US, Phrases: [muxer] }
Replacing: { NamePrefix: words, LanguageCode: en-US, Phrases: [codec] }
Invalid: { NamePrefix: terms, LanguageCode: en-US, Phrases: [] }
