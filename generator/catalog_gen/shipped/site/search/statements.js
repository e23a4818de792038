// Reads PTX as people paste it. This mirrors project/statements.py.
"use strict";

const COMMENT = /\/\/.*|\/\*[^]*?(?:\*\/|$)/g;
// The call that holds the strings, in C, Rust or Python, and then what follows the last string.
const ASM_CALL = /^[\w:!.\s]*\(\s*/;
const AFTER_STRINGS = /(?<!\\)"\s*(?::|\)|,\s*(?=[^"\s]))/;
const QUOTES = /(?<!\w)(?:r#*|[fr])?"\s*|"(?:[\s,]*")?|['`\u2018\u2019\u201c\u201d\\]/g;
const BEFORE_OPCODE = /^(?:[\s{}]|[\w$%=]+:(?!:)|@\s*!?\s*(?:\{\w*\}|[\w$%]+))*/;
const OPCODE = /^%?[\w:]+(?:\s*\.[\w:]+)*/;
// PTX's own special registers, and not %r1, %rd<n> or %0.
const SPECIAL_REGISTER = /^(?:%(?![a-z]{1,2}_?\d*$)[a-z][\w.]*|%pm\d)$/;
const NUMBER = /^[+-]?\d\w*(\.\w*)?$/;
const PREDICATE = /^(?:!.*|%?_*[pq]\d*|.*pred.*|p_.*|.*_p)$/i;

/** One statement for each instruction in the text. In a block, the glue is passed over. */
function statementsIn(text) {
  if (/^[\w.:%-]*$/.test(text)) return [{ name: text.replaceAll("%%", "%"), operands: "" }];
  const ranked = unquoted(text)
    .split(";")
    .map(statementOf)
    .filter(Boolean)
    .map((statement) => {
      const rank =
        catalog.platform.grammar.glue.indexOf(statement.name.toLowerCase().split(".")[0]) + 1;
      const source = statement.operands.replace(/^[^,]*,?/, "").trim();
      // A special register has no instruction of its own: it is the source of a move.
      const isRead = rank && SPECIAL_REGISTER.test(source);
      return { ...(isRead ? { name: source, operands: "" } : statement), rank };
    });
  const best = Math.min(...ranked.map((each) => each.rank));
  const meant = ranked.filter((each) => each.rank === best);
  return [...Map.groupBy(meant, (each) => each.name).values()].map(([first]) => first);
}

function unquoted(pasted) {
  let text = pasted.replace(/(?<!\\)\\+t/g, " ").replace(/(?<!\\)\\+[nr]/g, "\n");
  text = text.replace(COMMENT, "").trim();
  if (text.includes('"')) text = text.replace(ASM_CALL, "");
  return text.split(AFTER_STRINGS, 1)[0].replace(QUOTES, "").replaceAll("%%", "%");
}

/** Nothing for a declaration, or for the braces around a block. */
function statementOf(text) {
  const rest = text.replace(BEFORE_OPCODE, "");
  const [opcode] = rest.match(OPCODE) ?? [];
  return opcode && { name: opcode.replace(/\s/g, ""), operands: rest.slice(opcode.length).trim() };
}

/** The forms whose operands are most like the statement's. If none fits, all of them. */
function bestFitting(forms, { operands }) {
  if (forms.length < 2 || !operands) return forms;
  const typed = operandsIn(operands);
  const scores = forms.map((form) => likeness(form, typed));
  const best = Math.max(...scores);
  return forms.filter((_, n) => scores[n] === best);
}

/** Operands and the punctuation between them. Braces around one operand mean nothing. */
function operandsIn(text) {
  const single = /\{([^{},]*)\}/g;
  // Rust writes `{a}` for a register, and doubles the braces of a vector.
  const named = text.replace(/\s+/g, "").replace(single, "%$1");
  const plain = named.replaceAll("{{", "{").replaceAll("}}", "}").replace(single, "$1");
  return plain.match(/[[\]{},|]|[^[\]{},|]+/g) ?? [];
}

/** -Infinity where the operands cannot be the form's. */
function likeness(form, typed) {
  const details = detailsOf(form);
  const texts = filled(details.asm, form.chosen ?? {}).split(";");
  const own = texts.map(statementOf).find((each) => each?.name === form.opcode);
  const wanted = operandsIn(own?.operands ?? "");
  if (wanted.length !== typed.length) return -Infinity;
  const declared = texts.filter((text) => /^[\s{]*\.reg \.pred/.test(text)).join(" ");
  const predicates = declared.match(/[\w%$]+/g) ?? [];
  const slots = slotsOf(details);
  const score = (theirs, ours) => {
    if (theirs === ours && ours[0] !== "$") return 1;
    const immediate = /^\$\d+$/.test(ours) && slots[ours.slice(1)].value.immediate;
    const isPunctuation = [theirs, ours].some((each) => /^[[\]{},|]$/.test(each));
    if (isPunctuation || ours === "_" || (immediate && isOutside(immediate, theirs)))
      return -Infinity;
    // It may be another way to write the number, or a compile-time operand.
    if (NUMBER.test(ours)) return -1;
    const isPredicate = predicates.includes(ours.replace(/^!+/, ""));
    return -(isPredicate !== PREDICATE.test(theirs)) - ((ours[0] === "!") !== (theirs[0] === "!"));
  };
  return typed.reduce((sum, theirs, n) => sum + score(theirs, wanted[n]), 0);
}

/** Whether `typed` is a number that an immediate may not be. */
function isOutside({ values, min, max, step }, typed) {
  const number = Number(typed);
  if (!Number.isInteger(number)) return false;
  return values
    ? !values.includes(number)
    : number < min || number > max || (number - min) % step !== 0;
}
