// Snort, udev and Firebase end their files in `.rules` too.

const COMMENTS = /^(?:\s+|\/\/.*|\/\*[^]*?\*\/)*/;
const OURS = /^(?:pub|use|id|extern|tree|enum|record|const|param|fn|eager|property|pattern|lowering|early|altering|rule|lint|inference|context|batch|pipeline)[ \t]+["\p{L}_]/u;
const THEIRS = /^(?:#|[A-Z]+[=!+{]|(?:rules_version|service|alert)\b)/;

/**
 * Whether a `.rules` file is ours.
 * @param {string} text
 * @param {boolean} isInCargoProject
 */
exports.claims = (text, isInCargoProject) => {
  const start = text.replace(COMMENTS, "");
  return OURS.test(start) || (isInCargoProject && !THEIRS.test(start));
};
