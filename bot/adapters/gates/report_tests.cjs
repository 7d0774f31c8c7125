// Loaded into every Node process of a command. It asks Jest, Vitest or Mocha for a report of each
// test, whatever script started them. For Mocha it is also the reporter, and writes Jest's format.
const fs = require("fs");
const path = require("path");

const folder = process.env.MAB_REPORTS;
const program = path.basename(process.argv[1] || "").replace(/\.[cm]?js$/, "");
const args = process.argv;

if (folder && ["jest", "vitest", "mocha", "_mocha"].includes(program)) {
  // A runner that a test starts is not ours to report on.
  delete process.env.MAB_REPORTS;
  const file = path.join(folder, `${process.pid}.report`);
  const add = (...more) => args.splice(args.includes("--") ? args.indexOf("--") : args.length, 0, ...more);
  if (program.endsWith("mocha")) {
    process.env.MAB_MOCHA_REPORT = file;
    for (let i = args.length - 1; i > 1; i--) {
      if (["-R", "--reporter"].includes(args[i])) args.splice(i, 2);
      else if (/^(--reporter=|--bail$|-b$)/.test(args[i])) args.splice(i, 1);
    }
    add("--reporter", __filename);
  } else if (!args.some((arg) => arg.startsWith("--outputFile"))) {
    if (program === "jest") add("--json", `--outputFile=${file}`);
    else add("--reporter=default", "--reporter=json", `--outputFile.json=${file}`);
  }
}

module.exports = function MochaReporter(runner) {
  const file = process.env.MAB_MOCHA_REPORT;
  const testResults = [];
  const record = (status) => (test, error) => {
    if (error) console.log(`FAILED ${test.fullTitle()}\n${error.stack || error}\n`);
    const name = test.file || (test.parent && test.parent.file) || "mocha";
    testResults.push({ name, assertionResults: [{ fullName: test.fullTitle(), status }] });
  };
  runner.on("pass", record("passed")).on("fail", record("failed")).on("pending", record("pending"));
  runner.on("end", () => fs.writeFileSync(file, JSON.stringify({ testResults })));
};
