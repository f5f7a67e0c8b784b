package hostsync

import (
	"inseam/hostsync/kinds/folder"
	"inseam/hostsync/kinds/git"
	"inseam/hostsync/kinds/imap"
	"inseam/hostsync/kinds/issues"
	"inseam/hostsync/kinds/rclone"
	"inseam/hostsync/kinds/s3"
	"inseam/hostsync/kinds/sftp"
	"inseam/hostsync/kinds/web"
	"inseam/hostsync/kinds/webdav"
	"inseam/hostsync/source"
)

// Kinds lists the kinds of host that a person can add.
func Kinds() []source.Kind {
	return []source.Kind{
		folder.Kind,
		git.Kind,
		s3.Kind,
		webdav.Kind,
		sftp.Kind,
		imap.Kind,
		rclone.Kind,
		web.Kind,
		issues.Kind,
	}
}
