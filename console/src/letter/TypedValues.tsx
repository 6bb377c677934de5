// Named values in their order, each with its type: headers, or what a JMS map or stream holds.
import { Card, Table } from "../widgets/layout";

interface TypedValue {
  name: string;
  depth: number;
  type: string;
  value: string;
}

export function TypedValues({ title, values }: { title: string; values: TypedValue[] }) {
  return (
    <Card title={title}>
      {values.length === 0 ? (
        <p className="quiet">It has none.</p>
      ) : (
        <Table label={title} columns={["Name", "Type", "Value"]}>
          {values.map(({ name, depth, type, value }, index) => (
            <tr key={index} className="header">
              <td style={{ paddingLeft: `${Math.min(depth, 8)}rem` }}>
                <code>{name || "–"}</code>
              </td>
              <td className="quiet">{type}</td>
              <td>
                {value.length > 500 ? (
                  <details>
                    <summary>{value.slice(0, 80)}…</summary>
                    <code className="lines">{value}</code>
                  </details>
                ) : (
                  <code className="lines">{value}</code>
                )}
              </td>
            </tr>
          ))}
        </Table>
      )}
    </Card>
  );
}
