// Package skills embeds the skills that ship with knack. Programs get them with
// knack.WithBundled.
package skills

import "embed"

// FS has one folder for each skill.
//
//go:embed */*
var FS embed.FS
