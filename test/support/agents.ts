/** Scripted agents and their tool calls. */

export const handoffCall = (input = {}) => ({
	name: "handoff",
	input: { goal: "go on", notes: "AGENT-NOTES", ...input },
});
export const bash = (command) => ({ name: "bash", input: { command } });

/** An agent that, told "WORK", runs `steps` commands with 7,500 tokens of output each. */
export function busyAgent(steps, otherwise = (_request) => undefined) {
	let done = 0;
	return (request) => {
		if (!/^WORK|END-OF-STEP\s*$/.test(request.last)) return otherwise(request);
		if (done++ >= steps) return { text: "ALL-DONE" };
		return {
			tools: [bash(`seq -f 'step ${done} line %g of a long and noisy build log ......' 600; echo END-OF-STEP`)],
		};
	};
}

/** Runs one command a session and hands off, until `legs` sessions have worked or the relay is over. */
export function relayAgent(legs) {
	let leg = 0;
	return ({ conversation, last, isWriter }) => {
		if (isWriter) return undefined;
		if (/relay is over/.test(last)) return { text: "WRAPPED-UP" };
		if (!conversation.includes("bash {")) return { tools: [bash(`echo leg ${++leg}`)] };
		if (leg >= legs) return { text: "RELAY-DONE" };
		return { tools: [handoffCall({ goal: "next item", notes: `Leg ${leg} is done.` })] };
	};
}
