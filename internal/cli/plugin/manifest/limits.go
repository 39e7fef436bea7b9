package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// The limits of one file. Running out of memory would end the program with the exit code of a timeout.
const (
	maxBytes = 16 << 20
	maxDepth = 200
)

var (
	errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB, counting what its YAML aliases stand for", maxBytes>>20)
	errTooDeep  = fmt.Errorf("it is nested deeper than the limit of %d levels", maxDepth)
)

// checkLimits measures a text without expanding its aliases. What it cannot parse is an error too.
func checkLimits(text string) error {
	if len(text) > maxBytes {
		return errTooLarge
	}
	// JSON values in a row, as jq prints them, are not YAML.
	for tokens, depth := json.NewDecoder(strings.NewReader(text)), 0; ; {
		token, err := tokens.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return checkYAML(text)
		case token == json.Delim('{') || token == json.Delim('['):
			if depth++; depth > maxDepth {
				return errTooDeep
			}
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
}

func checkYAML(text string) (err error) {
	for documents, size := yaml.NewDecoder(strings.NewReader(text)), 0; err == nil; {
		var document yaml.Node
		if err = documents.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = measure(&document, 0, &size)
		}
	}
	return err
}

// measure adds a node's expanded size to size, and stops at the first limit.
func measure(node *yaml.Node, depth int, size *int) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if *size += len(node.Value) + 1; *size > maxBytes {
		return errTooLarge
	}
	if depth > maxDepth && len(node.Content) > 0 {
		return errTooDeep
	}
	for _, child := range node.Content {
		if err := measure(child, depth+1, size); err != nil {
			return err
		}
	}
	return nil
}

// limitedFiles applies the limits to the files of a kustomization. Those of a generator need not be YAML.
type limitedFiles struct{ filesys.FileSystem }

func (f limitedFiles) ReadFile(path string) ([]byte, error) {
	content, err := f.FileSystem.ReadFile(path)
	if past := checkLimits(string(content)); errors.Is(past, errTooLarge) || errors.Is(past, errTooDeep) {
		return nil, past
	}
	return content, err
}
