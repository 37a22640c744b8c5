package flow

import "strings"

// systemCommand follows the commands that schedule jobs, add accounts or end processes.
func (t *Tracer) systemCommand(c invocation) (value, bool) {
	switch c.name {
	case "crontab":
		return t.crontab(c), true
	case "at":
		if c.stdin.text != "" {
			t.judgeStartup(scheduledJob, "", c.stdin)
		}
	case "schtasks", "launchctl", "systemd-run", "reg":
		if args := c.joinedArgs(); createsJob(args.text) {
			t.judgeStartup(scheduledJob, "", args)
		}
	case "useradd", "usermod":
		if uid, _ := c.optionValue("-u", "--uid", "-ou"); uid.text == "0" {
			t.report(GrantsAccess)
		}
	case "kill":
		if c.joinedArgs().text == "-9 -1" { // every process
			t.report(BreaksSystem)
		}
	default:
		return value{}, false
	}
	return value{}, true
}

func (t *Tracer) crontab(c invocation) value {
	if c.hasShortFlag("ler") { // list, edit or remove
		return unknownValue
	}

	table := c.stdin
	if files := c.operands("-u"); len(files) > 0 {
		table = t.read(files[0])
	}

	// In a sentence, "crontab" is only a noun unless something is piped into it.
	if !t.inProse || c.stdin.text != "" {
		t.judgeStartup(scheduledJob, "", table)
	}
	return value{}
}

// createsJob reports whether the arguments of a scheduler, or of Windows's reg, add a job.
// The registry key is also listed as a shell reads it, without its backslash.
func createsJob(args string) bool {
	return containsAny(strings.ToLower(args),
		"/create", "submit ", "load ", "bootstrap ", "--on-", `currentversion\run`, "currentversionrun")
}
