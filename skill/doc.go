// Package skill reads, checks and identifies skills in the Agent Skills format
// (https://agentskills.io/specification). It works on any [fs.FS] and writes
// nothing.
//
// # Forms
//
// A skill is a folder with a SKILL.md, in any letter case, or one loose
// Markdown file. The document may start with a YAML header between two lines of
// three dashes.
//
// The name is the [Slug] of the header's name, else of the folder or file. The
// description is the header's, on one line, else the body's first line less its
// heading marks.
//
// # Leniency
//
// [Open] and [Parse] read a file as people really save it, and note what they
// repaired in [Skill.Warnings]: a byte-order mark (UTF-8 or UTF-16); a stray byte; any
// line ends; blank lines or comments before the header; a fence with spaces, or
// none to close it; tabs; miscased keys; values that needed quotes. A header
// field that cannot be repaired is left out alone. Valid YAML keeps YAML's
// meaning, so an unquoted " #" starts a comment.
//
// They fail only for a document that is empty, not Unicode text, unreadable,
// past [Limits], or whose YAML aliases multiply it. No older encoding is
// guessed. [Skill.Validate] is the strict reading.
//
// # Files and digest
//
// A skill's files are all regular files below its folder except .git,
// __pycache__ and .DS_Store. A link that stays inside the folder counts as its
// content; any other is reported and never followed. A path with a control
// character or a backslash is refused. A loose file counts as SKILL.md.
//
// The [Digest] is the SHA-256 of one line for each file, sorted by path bytes:
//
//	<SHA-256 of the file, in hex><two spaces><path with slashes><line feed>
//
// That is the output of sha256sum, so for a folder without links or those three this gives it:
//
//	find . -type f | cut -c3- | LC_ALL=C sort | tr '\n' '\0' | xargs -0 sha256sum -- | sha256sum
//
// # Portable references
//
// A [Ref] names a skill by id, scope and digest, and holds no path. [LoadRefs]
// gets references from a [Loader], and [FolderLoader.Open] opens one only if
// its content is unchanged. References are strict: any fault fails the whole
// call. Loading a skill grants no tool, credential or permission.
package skill
