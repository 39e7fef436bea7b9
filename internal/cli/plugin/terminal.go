package plugin

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/landfall-project/landfall/internal/cli/plugin/render"
)

// Control sequences of a terminal.
const (
	clearLine   = "\r\x1b[K"
	clearScreen = "\x1b[H\x1b[2J"
)

// terminalWidth returns the columns of a terminal that understands control sequences, or zero.
func terminalWidth(out io.Writer) int {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

func styleFor(out io.Writer) render.Style {
	isTerminal := terminalWidth(out) > 0
	return render.Style{Colour: isTerminal && os.Getenv("NO_COLOR") == "", Brief: isTerminal}
}
