// Package search ranks skills against any text, offline and with no model.
// docs/search.md gives the formula and what it scores.
//
// An [Index] is a folder of segments. A segment is an immutable file that holds
// up to 2,048 documents, each under a key that changes whenever its text does.
// There is no manifest and no lock: a process takes from the folder the keys
// that it wants, writes a segment for the rest, and deletes what it has no use
// for. Whoever misses a file, or finds it damaged, builds that part again.
//
// A segment is a run of blocks, each ending in its CRC-32C, so that a query
// reads and checks only what it needs. Numbers are little-endian.
//
//	text blocks    one for each document: its name's terms, 8 bytes each, then
//	               every field as term numbers, in order: 2 bytes, or FFFF and 4
//	bucket blocks  the terms whose hash starts with the same bits, each as its
//	               hash (8), number (4), count of postings (4) and postings (4 each)
//	head block     the counts of documents, terms and bucket bits (4 each); for each
//	               document its key (8) and fields' lengths (4 each); then where
//	               each block above starts, and where the last ends (4 each)
//	trailer        the head's size (4) and the format's name
package search
