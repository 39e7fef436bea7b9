package paths_test

import (
	"errors"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"

	"github.com/landfall-project/landfall/internal/paths"
)

const shop, unknown logicalcluster.Name = "1abc", "2def"

type key string

func (k key) Workspace() logicalcluster.Name { return logicalcluster.Name(k) }

func TestLogger(t *testing.T) {
	for name, test := range map[string]struct {
		log  func(logr.Logger, *paths.Directory)
		want string
	}{
		"a workspace among the line's values": {
			func(l logr.Logger, _ *paths.Directory) { l.Info("m", "of", shop) },
			`"level"=0 "msg"="m" "path"="root:shop" "of"="1abc"`,
		},
		"a key that the logger was given earlier": {
			func(l logr.Logger, _ *paths.Directory) {
				l.WithValues("key", key(shop)).WithName("n").WithValues("a", 1).Error(errors.New("e"), "m")
			},
			`"msg"="m" "error"="e" "key"="1abc" "a"=1 "path"="root:shop"`,
		},
		"a path that is learnt after the logger is made": {
			func(l logr.Logger, d *paths.Directory) {
				l = l.WithValues("key", unknown)
				d.Set(unknown, logicalcluster.NewPath("root:late"))
				l.Info("m")
			},
			`"level"=0 "msg"="m" "key"="2def" "path"="root:late"`,
		},
		"a line about another workspace than the logger's": {
			func(l logr.Logger, _ *paths.Directory) { l.WithValues("key", shop).Info("m", "of", unknown) },
			`"level"=0 "msg"="m" "key"="1abc" "of"="2def"`,
		},
		"a workspace that is forgotten": {
			func(l logr.Logger, d *paths.Directory) { d.Set(shop, logicalcluster.Path{}); l.Info("m", "of", shop) },
			`"level"=0 "msg"="m" "of"="1abc"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var (
				directory paths.Directory
				got       string
			)
			directory.Set(shop, logicalcluster.NewPath("root:shop"))
			test.log(directory.Logger(funcr.New(func(_, line string) { got = line }, funcr.Options{})), &directory)
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
