package render

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landfall-project/landfall/internal/requests"
)

// escapeSequence matches those that colour text or move the cursor. Without its first byte, the rest would be litter.
var escapeSequence = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)

// LogPrinter prints the lines of one answer after another on Out, and what there is to say about them on ErrOut.
type LogPrinter struct {
	Out, ErrOut        io.Writer
	Prefix, Timestamps bool
	// Announce says which log it is, unless each line does.
	Announce bool

	said sets.Set[string]
}

// Print returns only an error of Out.
func (p *LogPrinter) Print(logs requests.Logs) error {
	for _, log := range logs.Containers {
		name := Clean("pod/" + log.Pod + ", container " + log.Container)
		if log.Previous {
			name += ", previous run"
		}
		switch {
		case log.Problem != "":
			p.sayOnce("error: " + name + ": " + Clean(log.Problem))
		case p.Announce && (!p.Prefix || log.Previous):
			p.sayOnce("Logs of " + name + ":")
		}
		if log.Cut {
			fmt.Fprintf(p.ErrOut, "warning: %s: earlier lines are left out, since one answer has at most %d lines and %d KiB\n", name, requests.MaxLogLines, requests.MaxLogBytes>>10)
		}
		if _, err := io.WriteString(p.Out, p.lines(log)); err != nil {
			return err
		}
	}
	if logs.Omitted > 0 {
		p.sayOnce(fmt.Sprintf("warning: %d more are left out, since one answer has at most %d containers", logs.Omitted, requests.MaxLogContainers))
	}
	return nil
}

func (p *LogPrinter) sayOnce(line string) {
	if !p.said.Has(line) {
		p.said = p.said.Union(sets.New(line))
		fmt.Fprintln(p.ErrOut, line)
	}
}

func (p *LogPrinter) lines(log requests.Log) string {
	var out strings.Builder
	for line := range bytes.Lines(log.Text) {
		at, text := requests.SplitLine(bytes.TrimRight(line, "\r\n"))
		if p.Prefix {
			out.WriteString("[" + Clean("pod/"+log.Pod+"/"+log.Container) + "] ")
		}
		if p.Timestamps && !at.IsZero() {
			out.WriteString(at.Format(time.RFC3339Nano) + " ")
		}
		// Tabs stay, since programs split lines at them.
		fields := strings.Split(escapeSequence.ReplaceAllString(string(text), ""), "\t")
		out.WriteString(strings.Join(cleanAll(fields), "\t") + "\n")
	}
	return out.String()
}
