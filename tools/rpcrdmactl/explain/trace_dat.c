// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a trace.dat is as long as it says; see trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5).
 */
#include <endian.h>
#include <sys/stat.h>

#include "trace_dat.h"

/* Behind the version: the byte order, the size of a long, and that of a page. */
#define PLATFORM_SIZE	6
/* Before its size a section has an id, flags and the number of its name. */
#define SECTION_LABELS	8
#define CPU_TABLE	"flyrecord"
#define MOST_CPUS	8192

struct trace {
	FILE *file;
	u64 size;
	bool is_big_endian;
};

static bool read_number(const struct trace *trace, u64 *number)
{
	if (!fread(number, sizeof(*number), 1, trace->file))
		return false;
	*number = trace->is_big_endian ? be64toh(*number) : le64toh(*number);
	return true;
}

/* Moves past the next @text and its terminator. Its first byte is not repeated in it. */
static bool skip_past(const struct trace *trace, const char *text)
{
	size_t matched = 0;
	int byte;

	while (matched <= strlen(text) && (byte = getc_unlocked(trace->file)) != EOF)
		matched = byte == text[matched] ? matched + 1 : byte == *text;
	return matched > strlen(text);
}

/* Of the offset and size of each CPU's data. What follows the table is no page's offset. */
static u64 read_cpu_table(const struct trace *trace)
{
	u64 offset, size, end = ftello(trace->file) + 2 * sizeof(u64), first = UINT64_MAX;

	for (int cpu = 0; cpu < MOST_CPUS && (u64)ftello(trace->file) < first; cpu++) {
		if (!read_number(trace, &offset) || !read_number(trace, &size) || offset % 4096)
			break;
		if (!offset || !size)
			continue;
		first = min(first, offset);
		end = max(end, offset + min(size, UINT64_MAX - offset));
	}
	return end;
}

/* Version 6 ends with such a table and its data for each instance. */
static bool has_all_cpus(const struct trace *trace)
{
	u64 end = 0;

	while (end <= trace->size && !fseeko(trace->file, end, SEEK_SET) && skip_past(trace, CPU_TABLE))
		end = read_cpu_table(trace);
	return end && end <= trace->size;
}

/* Version 7 is a row of sections, each with its size. */
static bool has_all_sections(const struct trace *trace)
{
	u64 first_options, size;

	/* The compression's name and version. */
	for (int text = 0; text < 2; text++)
		skip_past(trace, "");
	if (!read_number(trace, &first_options) || first_options >= trace->size)
		return false;
	while ((u64)ftello(trace->file) < trace->size)
		if (fseeko(trace->file, SECTION_LABELS, SEEK_CUR) || !read_number(trace, &size) ||
		    size > trace->size - ftello(trace->file) || fseeko(trace->file, size, SEEK_CUR))
			return false;
	return true;
}

bool trace_dat_is_cut_short(FILE *file)
{
	char version[2], platform[PLATFORM_SIZE];
	struct trace trace = { .file = file };
	struct stat status;

	if (fstat(fileno(file), &status) || fseeko(file, strlen(TRACE_DAT_MAGIC), SEEK_SET) ||
	    !fread(version, sizeof(version), 1, file) || !fread(platform, sizeof(platform), 1, file))
		return true;
	trace.size = status.st_size;
	trace.is_big_endian = *platform;
	if (*version == '6')
		return !has_all_cpus(&trace);
	return *version == '7' && !has_all_sections(&trace);
}
