package render

import (
	"fmt"
	"strings"
)

// Style says how text may be decorated.
type Style struct {
	Colour bool
	// Brief cuts long lists short.
	Brief bool
}

// briefList is how many lines a long list keeps.
const briefList = 10

// colour is an ANSI code. The empty one is the terminal's own.
type colour string

const (
	plain  colour = ""
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// node is a line of a tree. Its texts may come from a server: only write prints them, cleaned.
type node struct {
	colour     colour
	head, rest string
	children   []node
	// isList is true if the children are all of one sort, so that some can stand for the rest.
	isList bool
}

func (s Style) write(out *strings.Builder, n node, first, others string) {
	head := Clean(n.head)
	if s.Colour && n.colour != plain {
		head = "\x1b[" + string(n.colour) + "m" + head + "\x1b[0m"
	}
	out.WriteString(first + head + Clean(n.rest) + "\n")
	if n.isList {
		n.children = s.cut(n.children)
	}
	for i, child := range n.children {
		if i < len(n.children)-1 {
			s.write(out, child, others+"├─ ", others+"│  ")
		} else {
			s.write(out, child, others+"└─ ", others+"   ")
		}
	}
}

// cut gives the total in place of the end of a long list.
func (s Style) cut(list []node) []node {
	if !s.Brief || len(list) <= briefList+1 {
		return list
	}
	return append(list[:briefList:briefList], node{head: fmt.Sprintf("… and %d more, of %d in all. To see them, add: 2>&1 | cat", len(list)-briefList, len(list))})
}

func (s Style) forest(separator string, roots []node) string {
	var out strings.Builder
	for i, root := range roots {
		if i > 0 {
			out.WriteString(separator)
		}
		s.write(&out, root, "", "")
	}
	return out.String()
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// detail returns ": text", unless there is no text.
func detail(text string) string {
	if text == "" {
		return ""
	}
	return ": " + text
}
