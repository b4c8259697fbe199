Type: Custom::Sort
Valid: { Values: [443, 8080, 80], Numeric: true }
Changed: { Values: [443, 8080, 80], Order: descending }
Invalid: { Values: [443, http], Numeric: true }
