package textfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"
)

// Document is one YAML document or JSON value of a file.
type Document struct {
	// Line is where its content starts, counting from 1.
	Line int
	JSON []byte
}

var (
	commentLine = regexp.MustCompile(`(?m)^[ \t]*(//|#).*$`)
	separator   = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	// The scanner's and the parser's messages are fixed texts. Others quote values.
	syntaxError = regexp.MustCompile(`^yaml: (line \d+: )?((did not find|could not find|found|mapping|block|control) [^\n]*)$`)
)

// Documents returns the documents of a file that are not empty, as JSON.
func Documents(data []byte) ([]Document, error) {
	text, err := Normalize(data)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for _, part := range split(text) {
		parsed, err := part.parse()
		if err != nil {
			return nil, err
		}
		documents = append(documents, parsed...)
	}
	return documents, nil
}

// part is the text between two separators, from its first line of content.
type part struct {
	line int
	text string
}

func split(text string) []part {
	var (
		parts   []part
		content strings.Builder
		first   int
		number  int
	)
	flush := func() {
		if content.Len() > 0 {
			parts = append(parts, part{first, content.String()})
			content.Reset()
		}
	}
	for line := range strings.Lines(text) {
		number++
		if separator.MatchString(line) {
			flush()
			line = line[len("---"):]
		}
		if content.Len() == 0 {
			trimmed := strings.TrimSpace(line)
			if trimmed == "" || trimmed[0] == '#' || line[0] == '%' {
				continue
			}
			first = number
		}
		content.WriteString(line)
	}
	flush()
	return parts
}

func (p part) parse() ([]Document, error) {
	documents, jsonErr := p.parseJSON()
	switch {
	case jsonErr == nil:
		return documents, nil
	case len(documents) > 1:
		// YAML would read the first value and drop the rest without a word.
		return nil, jsonErr
	}
	converted, err := yaml.YAMLToJSON([]byte(p.text))
	switch {
	case err != nil:
		return nil, p.yamlError()
	case string(converted) == "null":
		return nil, nil
	}
	return []Document{{p.line, converted}}, nil
}

// parseJSON reads values that follow one another, as jq prints them. On an
// error, the last document is the one that it could not read, if it began as JSON.
func (p part) parseJSON() ([]Document, error) {
	var documents []Document
	// No JSON string spans lines, so a line that starts like a comment is one.
	text := strings.TrimRightFunc(commentLine.ReplaceAllString(p.text, ""), unicode.IsSpace)
	decoder := json.NewDecoder(strings.NewReader(text))
	for line, counted := p.line, 0; ; {
		rest := strings.TrimLeftFunc(text[decoder.InputOffset():], unicode.IsSpace)
		start := len(text) - len(rest)
		line, counted = line+strings.Count(text[counted:start], "\n"), start

		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			if strings.HasPrefix(rest, "{") {
				documents = append(documents, Document{Line: line})
			}
			return documents, fmt.Errorf("the value at line %d is not valid JSON", line)
		case string(value) != "null":
			documents = append(documents, Document{line, value})
		}
	}
}

func (p part) yamlError() error {
	// With blank lines before it, the parser counts lines as the file does.
	_, err := yaml.YAMLToJSON([]byte(strings.Repeat("\n", p.line-1) + p.text))
	if err != nil {
		if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
			where := cmp.Or(match[1], fmt.Sprintf("from line %d: ", p.line))
			return fmt.Errorf("it is not valid YAML or JSON: %s%s", where, match[2])
		}
	}
	return fmt.Errorf("the document at line %d is not valid YAML or JSON", p.line)
}
