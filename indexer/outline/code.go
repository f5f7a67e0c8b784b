package outline

func definitionHeadings(string, []byte) []heading { return nil }
