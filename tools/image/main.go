// Command image builds Landfall's container image from its release archives, and pushes it.
// It needs no container engine and no base image. "make image" and "make publish" run it.
package main

import (
	"errors"
	"fmt"
	"os"
)

const usage = `usage:
  image build LAYOUT VERSION OS/ARCH=ARCHIVE...
  image push LAYOUT REFERENCE`

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) >= 3 && args[0] == "build":
		return build(args[1], args[2], args[3:])
	case len(args) == 3 && args[0] == "push":
		return push(args[1], args[2])
	}
	return errors.New(usage)
}
