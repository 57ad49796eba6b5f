# SPDX-License-Identifier: BSD-3-Clause
# Turns the samples that "compare" took, in their order, into Markdown tables.

def quantile($q):
	sort | ((length - 1) * $q) as $at
	| .[$at | floor] + (.[$at | ceil] - .[$at | floor]) * ($at - ($at | floor));
def median: quantile(0.5);
def hundredths: . * 100 | round | "\(. / 100 | floor).\(. % 100 + 100 | tostring | .[1:])";
def between($low; $high): "\(quantile($low) | hundredths) to \(quantile($high) | hundredths)";
def commas:
	round | if . < 1000 then tostring
	else "\(. / 1000 | floor | commas),\(. % 1000 + 1000 | tostring | .[1:])" end;
def in_order: reduce .[] as $x ([]; if index([$x]) then . else . + [$x] end);
def line: "| " + join(" | ") + " |";

# A listing counts by its names, and a file written in pieces by those.
def rate:
	.ops_per_sec // (.run | .ops_per_sec
	* (if .list then .files elif .piece > 0 then .size / .piece else 1 end));
def rates($side): map(select(.side == $side) | rate);
def ratios($ours; $theirs): [[$ours, $theirs] | transpose[] | select(all) | .[0] / .[1]];

# The input is the samples of one version and load.
def row($side):
	.[0].counted as $counted
	| (if $side != "control" and (rates("fio") | length) > 0
	      and (rates("fio") | median) > (rates("kernel") | median)
	   then "fio" else "kernel" end) as $driver
	| rates($driver) as $theirs
	| rates($side) as $ours
	| ratios($ours; $theirs) as $ratios
	| def figure: median | (if $counted then 1e9 / . else . end) | commas;
	[ { library: "library", pool: "library, `pool`", mount: "mount",
	    bare: "bare FUSE", control: "kernel (control)" }[$side],
	  .[0].load,
	  ($ours | figure),
	  "\($theirs | figure)\(if $driver == "fio" then " (fio)" else "" end)",
	  "**\($ratios | median | hundredths)**",
	  (if $counted then "\($ours | (max / min - 1) * 1000 | round / 10)%"
	   else $ratios | between(0.25; 0.75), between(0; 1) end),
	  (ratios(rates("bare"); $theirs)
	   | if $side == "mount" and length > 0 then median | hundredths else "" end) ]
	| line;

def table:
	( if .[0].counted then
		"| Client | Load | Instructions | Kernel's | Speed ratio | Spread | Bare FUSE |",
		"|---|---|--:|--:|--:|--:|--:|"
	  else
		"| Client | Load | op/s | Kernel op/s | Ratio | Middle half | Range | Bare FUSE |",
		"|---|---|--:|--:|--:|---|---|--:|"
	  end ),
	( ("library", "pool", "mount", "bare", "control") as $side
	| (map(select(.side == $side).case) | in_order[]) as $case
	| map(select(.case == $case))
	| select($side != "bare" or all(.side != "mount")) | row($side) );

(map(select(.side == "library").run)[0] // {}) as $used
| (map(.round) | max + 1) as $pairs
| ( [ "Linux \(.[0].linux)",
      ($used.device // empty | "device \(.)"),
      ($used.memreg // empty | "default `memreg=\(.)`"),
      (.[0].options | select(. != "") | "options `\(.)`"),
      if .[0].counted
      then "instructions of the whole machine for one operation, medians of \($pairs) samples."
      else "medians of \($pairs) pairs of \(.[0].seconds) s samples." end ] | join(", ") ),
  ( (map(.vers) | in_order[]) as $vers
  | "", "NFSv\($vers):", "", (map(select(.vers == $vers)) | table) )
