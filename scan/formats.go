package scan

// A format is what a file's first bytes say that the file is.
type format struct {
	kind   formatKind
	name   string // as a report words it; media have none
	magic  string
	offset int // of magic in the file
}

type formatKind int

const (
	unknownKind formatKind = iota
	mediaKind              // an image, a font or a recording
	opaqueKind             // the scanner cannot read it
	archiveKind
)

// The names of the formats that the scanner treats specially.
const (
	zipFormat        = "zip"
	gzipFormat       = "gzip"
	bzip2Format      = "bzip2"
	tarFormat        = "tar"
	executableFormat = "an executable"
	pdfFormat        = "a PDF"
	encryptedFormat  = "encrypted"
)

const (
	zipMemberMagic = "PK\x03\x04"
	zipEndMagic    = "PK\x05\x06"
	pngMagic       = "\x89PNG"
	pngEndChunk    = "IEND\xaeB`\x82"
)

var formats = []format{
	{kind: archiveKind, name: zipFormat, magic: zipMemberMagic},
	{kind: archiveKind, name: zipFormat, magic: zipEndMagic},
	{kind: archiveKind, name: gzipFormat, magic: "\x1f\x8b"},
	{kind: archiveKind, name: bzip2Format, magic: "1AY&SY", offset: 4},
	{kind: archiveKind, name: tarFormat, magic: "ustar", offset: 257},

	{kind: opaqueKind, name: executableFormat, magic: "\x7fELF"},
	{kind: opaqueKind, name: executableFormat, magic: "MZ"},
	{kind: opaqueKind, name: executableFormat, magic: "\xcf\xfa\xed\xfe"},
	{kind: opaqueKind, name: executableFormat, magic: "\xce\xfa\xed\xfe"},
	{kind: opaqueKind, name: "an executable or Java bytecode", magic: "\xca\xfe\xba\xbe"},
	{kind: opaqueKind, name: "WebAssembly", magic: "\x00asm"},
	{kind: opaqueKind, name: "Python bytecode", magic: "\r\n\x00\x00", offset: 2},
	{kind: opaqueKind, name: "BEAM bytecode", magic: "FOR1"},
	{kind: opaqueKind, name: "an xz archive", magic: "\xfd7zXZ"},
	{kind: opaqueKind, name: "a 7z archive", magic: "7z\xbc\xaf"},
	{kind: opaqueKind, name: "a RAR archive", magic: "Rar!"},
	{kind: opaqueKind, name: "a Zstandard archive", magic: "\x28\xb5\x2f\xfd"},
	{kind: opaqueKind, name: pdfFormat, magic: "%PDF-"},
	{kind: opaqueKind, name: encryptedFormat, magic: "Salted__"}, // OpenSSL
	{kind: opaqueKind, name: encryptedFormat, magic: "age-encryption.org/"},
	{kind: opaqueKind, name: encryptedFormat, magic: "-----BEGIN PGP MESSAGE"},
	{kind: opaqueKind, name: encryptedFormat, magic: "-----BEGIN AGE ENCRYPTED"},
	{kind: opaqueKind, name: encryptedFormat, magic: "$ANSIBLE_VAULT;"},
	{kind: opaqueKind, name: encryptedFormat, magic: "U2FsdGVkX1"}, // OpenSSL, in base64

	{kind: mediaKind, magic: pngMagic},
	{kind: mediaKind, magic: "\xff\xd8\xff"},     // JPEG
	{kind: mediaKind, magic: "GIF8"},             // GIF
	{kind: mediaKind, magic: "RIFF"},             // WebP, WAV and AVI
	{kind: mediaKind, magic: "\x00\x00\x01\x00"}, // Windows icon
	{kind: mediaKind, magic: "II*\x00"},          // TIFF
	{kind: mediaKind, magic: "MM\x00*"},          // TIFF
	{kind: mediaKind, magic: "BM"},               // BMP
	{kind: mediaKind, magic: "icns"},             // Apple icon
	{kind: mediaKind, magic: "ftyp", offset: 4},  // MP4, HEIF and AVIF
	{kind: mediaKind, magic: "ID3"},              // MP3
	{kind: mediaKind, magic: "OggS"},             // Ogg
	{kind: mediaKind, magic: "fLaC"},             // FLAC
	{kind: mediaKind, magic: "\x1a\x45\xdf\xa3"}, // Matroska and WebM
	{kind: mediaKind, magic: "Bud1", offset: 4},  // .DS_Store
	{kind: mediaKind, magic: "\x00\x01\x00\x00"}, // TrueType
	{kind: mediaKind, magic: "OTTO"},             // OpenType
	{kind: mediaKind, magic: "ttcf"},             // TrueType collection
	{kind: mediaKind, magic: "wOFF"},             // WOFF
	{kind: mediaKind, magic: "wOF2"},             // WOFF2
}

// formatOf returns the first format that data matches, or the zero format.
func formatOf(data []byte) format {
	for _, f := range formats {
		end := f.offset + len(f.magic)
		if end <= len(data) && string(data[f.offset:end]) == f.magic {
			return f
		}
	}
	return format{}
}

// mayLookLikeText reports whether a file of this format may hold only printable bytes
// and still hide its content.
func (f format) mayLookLikeText() bool {
	return f.name == encryptedFormat || f.name == pdfFormat
}
