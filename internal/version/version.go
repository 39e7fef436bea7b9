// Package version tells which release of Landfall a binary is.
package version

import "runtime/debug"

// version is set at link time by the Makefile.
var version string

// String returns the release, or "devel" for a build that has none.
func String() string {
	if version != "" {
		return version
	}
	// "go install" records the module's version.
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
