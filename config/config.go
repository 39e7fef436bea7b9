// Package config embeds the generated schemas of Landfall's APIs.
package config

import "embed"

// CRDs holds one generated CustomResourceDefinition for each kind, under crds/.
//
//go:embed crds/*.yaml
var CRDs embed.FS
