package operator

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// writeCredential replaces a file in one step, so that a process which reloads
// it never sees half. Only its owner can read it.
func writeCredential(path string, content []byte) error {
	if isCurrent(path, content) {
		return nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, errors.Join(err, os.Remove(file.Name())))
	}
	return nil
}

func isCurrent(path string, content []byte) bool {
	info, err := os.Stat(path)
	if err != nil || info.Mode() != 0o600 {
		return false
	}
	current, err := os.ReadFile(path)
	return err == nil && bytes.Equal(current, content)
}
