package operator

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/internal/overview"
)

const clearScreen = "\x1b[H\x1b[2J"

// reportPrinter prints each report that differs from the last.
type reportPrinter struct {
	out    io.Writer
	format string
	open   bool
	// prefix is printed ahead of the next report, and separator ahead of each later one.
	prefix, separator string
	last              string
}

func newReportPrinter(out io.Writer, format string, open, watch bool) *reportPrinter {
	p := &reportPrinter{out: out, format: format, open: open, separator: "---\n"}
	switch file, isFile := out.(*os.File); {
	case format == "json":
		p.separator = ""
	case format == "" && watch && isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb":
		p.prefix, p.separator = clearScreen, clearScreen
	}
	return p
}

func (p *reportPrinter) print(report overview.Report) error {
	text, err := p.encode(report)
	if err == nil && text != p.last {
		_, err = fmt.Fprint(p.out, p.prefix, text)
		p.prefix, p.last = p.separator, text
	}
	if err != nil {
		return fmt.Errorf("printing the report: %w", err)
	}
	return nil
}

func (p *reportPrinter) encode(report overview.Report) (string, error) {
	switch p.format {
	case "json":
		encoded, err := json.MarshalIndent(report, "", "  ")
		return string(encoded) + "\n", err
	case "yaml":
		encoded, err := yaml.Marshal(report)
		return string(encoded), err
	}
	return report.Text(p.open), nil
}
