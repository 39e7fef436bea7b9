package chart

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// An action stands in an object's tree for what Helm fills in. It returns the text that replaces
// its line of YAML, given that line up to the value, such as "  replicas: " or "  - ".
type action func(head string) string

// expression is replaced by a pipeline's result, which must be one scalar of YAML.
func expression(pipeline string) action {
	return func(head string) string { return head + "{{ " + pipeline + " }}" }
}

// text is replaced by a pipeline's result, as a string whatever it holds.
func text(pipeline string) action { return expression(pipeline + " | quote") }

// optional is a field that is left out if the pipeline's result is empty.
func optional(pipeline string) action {
	return func(head string) string {
		return with(pipeline, indentOf(head), strings.TrimRight(head, " ")+"\n"+nested(indentOf(head)+2))
	}
}

// additional is replaced by further items of its list, or further entries of its map.
func additional(pipeline string) action {
	return func(head string) string { return with(pipeline, indentOf(head), nested(indentOf(head))) }
}

func with(pipeline string, indent int, body string) string {
	return fmt.Sprintf("%[1]s{{- with %[2]s }}\n%[3]s\n%[1]s{{- end }}", strings.Repeat(" ", indent), pipeline, body)
}

func nested(indent int) string {
	return fmt.Sprintf("%s{{- toYaml . | nindent %d }}", strings.Repeat(" ", indent), indent)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// template is an object on its way to being a Helm template.
type template struct {
	tree map[string]any
	// condition, unless it is empty, is the pipeline that says whether the object exists.
	condition string
}

// swap puts a value at a path of keys and indexes with dots between, and returns what was there.
// Only the last key may be missing.
func (t *template) swap(path string, value any) any {
	var parent any = t.tree
	steps := strings.Split(path, ".")
	for _, step := range steps[:len(steps)-1] {
		if index, err := strconv.Atoi(step); err == nil {
			parent = parent.([]any)[index]
		} else {
			parent = parent.(map[string]any)[step]
		}
	}
	fields, key := parent.(map[string]any), steps[len(steps)-1]
	old := fields[key]
	fields[key] = value
	return old
}

// replaceText puts an action wherever the object has exactly this string.
func (t *template) replaceText(old string, replacement action) {
	replaceLeaves(t.tree, func(leaf any) any {
		if leaf == old {
			return replacement
		}
		return leaf
	})
}

var markedLine = regexp.MustCompile(`(?m)^(.*)ACTION_(\d+)$`)

// encode uses the template up.
func (t *template) encode() ([]byte, error) {
	var actions []action
	replaceLeaves(t.tree, func(leaf any) any {
		if found, is := leaf.(action); is {
			actions = append(actions, found)
			return fmt.Sprint("ACTION_", len(actions)-1)
		}
		return leaf
	})
	marked, err := yaml.Marshal(t.tree)
	if err != nil {
		return nil, err
	}
	body := markedLine.ReplaceAllStringFunc(string(marked), func(line string) string {
		match := markedLine.FindStringSubmatch(line)
		index, _ := strconv.Atoi(match[2]) // The pattern admits only digits.
		return actions[index](match[1])
	})
	if t.condition != "" {
		body = "{{- if " + t.condition + " }}\n" + body + "{{- end }}\n"
	}
	return []byte("{{- /* " + Generated + " */}}\n" + body), nil
}

func replaceLeaves(node any, replace func(leaf any) any) any {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			node[key] = replaceLeaves(child, replace)
		}
	case []any:
		for i, child := range node {
			node[i] = replaceLeaves(child, replace)
		}
	default:
		return replace(node)
	}
	return node
}
